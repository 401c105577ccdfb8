// The server's API. Addresses are relative, so the page also works under a proxy's prefix.

import { dialog, h } from "./dom.js";
import { savedUploads } from "./saved.js";

const UNREACHABLE = "The server cannot be reached. Is it still running?";

export function address(path, query = {}) {
  const url = new URL(path, document.baseURI);
  for (const [name, value] of Object.entries(query)) {
    if (value !== undefined && value !== null) url.searchParams.set(name, value);
  }
  return url;
}

export const sessionPath = (id, rest = "") => `sessions/${encodeURIComponent(id)}${rest}`;

export async function request(method, path, { query, body } = {}) {
  const sent = body instanceof FormData ? { body } : body && {
    body: JSON.stringify(body),
    headers: { "Content-Type": "application/json" },
  };
  const response = await fetch(address(path, query), { method, ...sent }).catch((cause) => {
    throw new Error(UNREACHABLE, { cause });
  });
  if (response.status === 401 && path !== "login") {
    await signIn();
    return request(method, path, { query, body });
  }
  if (!response.ok) {
    const isJson = response.headers.get("Content-Type")?.includes("json");
    const message = isJson ? (await response.json()).detail : `The server answered with status ${response.status}.`;
    throw Object.assign(new Error(message), { status: response.status });
  }
  return response;
}

export const get = async (path, query) => (await request("GET", path, { query })).json();
export const post = async (path, body, query) => (await request("POST", path, { body, query })).json();

/** Fetched first, so that a fault is told on the page and not saved as a file. */
export async function download(path, query) {
  const response = await request("GET", path, { query });
  const name = decodeURIComponent(response.headers.get("Content-Disposition").split("UTF-8''")[1]);
  const href = URL.createObjectURL(await response.blob());
  h("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60000);
}

let signingIn = null;

function signIn() {
  return (signingIn ??= new Promise((resolve) =>
    dialog({
      title: "Sign in",
      text: "This server needs its token: the value of SOURCEBOOK_SERVER_TOKEN where it runs.",
      field: h("input", { type: "password", "aria-label": "Token", required: true, autocomplete: "current-password" }),
      verb: "Sign in",
      required: true,
      async submit(token) {
        await request("POST", "login", { body: { token: token.trim() } });
        signingIn = null;
        resolve();
      },
    })));
}

export async function signOut() {
  await request("POST", "logout");
  sessionStorage.clear();
  await savedUploads((store) => store.clear());
  location.reload();
}

/** Every event of a session, once, across lost connections. Returns the function that stops it. */
export function follow(sessionId, onEvent, onLost) {
  let socket, timer, after = 0, failures = 0, stopped = false;
  function connect() {
    const url = address(`ws/${encodeURIComponent(sessionId)}`, { after });
    url.protocol = url.protocol.replace("http", "ws");
    socket = new WebSocket(url);
    socket.onmessage = ({ data }) => {
      const event = JSON.parse(data);
      after = event.seq ?? after;
      failures = 0;
      onEvent(event);
    };
    socket.onclose = ({ reason }) => {
      onLost(reason);
      timer = setTimeout(reconnect, Math.min(250 * 2 ** failures++, 4000));
    };
  }
  async function reconnect() {
    // A WebSocket is not told why it was refused. This asks for the token if that has changed.
    await get("about").catch(console.warn);
    if (!stopped) connect();
  }
  connect();
  return () => {
    stopped = true;
    clearTimeout(timer);
    socket.onclose = socket.onmessage = null;
    socket.close();
  };
}
