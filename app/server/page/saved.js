// What the user has typed or chosen, and the server does not have yet. It outlives a reload.

import { toast } from "./dom.js";

/** One value of this tab. Setting null forgets it. */
export function saved(key, storage = sessionStorage) {
  return {
    get: () => JSON.parse(storage.getItem(key)),
    set(value) {
      storage.removeItem(key);
      try {
        if (value !== null && value !== "") storage.setItem(key, JSON.stringify(value));
      } catch (error) {
        toast(`This will not outlive a reload: ${error.message}`);
      }
    },
  };
}

let database = null;

/** Run one request on the store of files that wait to be uploaded. */
export async function savedUploads(makeRequest) {
  const db = await (database ??= new Promise((resolve, reject) => {
    const opening = indexedDB.open("sourcebook");
    opening.onupgradeneeded = () => opening.result.createObjectStore("uploads", { keyPath: "id" });
    opening.onsuccess = () => resolve(opening.result);
    opening.onerror = () => reject(opening.error);
  }));
  return new Promise((resolve, reject) => {
    const transaction = db.transaction("uploads", "readwrite"), request = makeRequest(transaction.objectStore("uploads"));
    transaction.oncomplete = () => resolve(request?.result);
    transaction.onabort = () => reject(transaction.error);
  });
}
