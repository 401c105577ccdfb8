// A session as its events tell it. Replaying the stored events rebuilds all of it.

import { TABLE_UPDATES } from "./table.js";

export const PHASES = ["Understand", "Plan", "Research", "Write", "Check"];
// The phase that begins when a node has spoken.
const PHASE_AFTER = { route: 0, clarify: 1, decompose: 1, review: 2, reopen: 2, execute: 2, reflect: 2, check: 4, publish: 4 };

const newWork = (started) => ({
  started, phase: 0, tasks: new Map(), log: [], warnings: [], outline: null, sections: new Map(), drafts: 0, progress: null, error: null, retry: null,
});

export class Transcript {
  turns = [];
  status = null; // unknown until the stored events have all arrived
  #open = null; // the turn whose run has not ended
  rework = null; // a finished run's further work: a refresh, or going on past a cap

  apply({ type, data, timestamp }) {
    const at = Date.parse(timestamp);
    if (type === "status") return this.#setStatus(data);
    if (type === "question") {
      this.#open = { query: data.query, work: newWork(at), exchanges: [], pause: null, result: null, endings: 0 };
      this.rework = null;
      return void this.turns.push(this.#open);
    }
    if (type === "paused" || type === "final_response") return this.#end(data);
    if (type === "progress" && !this.#open && !this.rework) return;
    const work = this.#open?.work ?? (this.rework ??= newWork(at));
    Object.assign(work, { error: null, progress: null, retry: null, latest: at });
    if (this.#open?.pause) [this.#open.answered, this.#open.pause] = [this.#open.pause, null];
    if (type === "thinking_step" && data.node === "listen") this.#heard(data.answer, work, at);
    else UPDATES[type]?.(work, data, at);
  }

  /** The turn that the session's state is about. */
  get current() {
    const named = this.turns.find(({ runId }) => runId && runId === this.status?.run_id);
    return this.#open ?? named ?? this.turns.findLast(({ result }) => result?.payload.execution_records.length) ?? this.turns.at(-1);
  }

  isOpen = (turn) => turn === this.#open;

  /** What was said of the last attempt is no longer news once it has stopped, or the next has begun. */
  #setStatus(status) {
    const work = this.#open?.work ?? this.rework;
    if (work && status.state === "idle") work.retry = null;
    if (work && status.state !== "idle" && this.status?.state === "idle" && !this.#open?.pause) {
      Object.assign(work, { error: null, warnings: [] });
    }
    this.status = status;
  }

  #end(result) {
    const { payload } = result, paused = payload.pending.length > 0;
    const turn = this.turns.find(({ runId }) => runId === payload.run_id) ?? this.#open;
    if (!turn) return; // its question was asked of the bare graph, which keeps no events
    const nothingToDo = turn !== this.#open && !this.rework;
    turn.upToDate = nothingToDo && this.status !== null; // a replayed check says nothing of today
    if (nothingToDo) return;
    Object.assign(turn, { runId: payload.run_id, work: this.rework ?? turn.work, endings: turn.endings + 1 });
    Object.assign(turn, paused ? { pause: payload } : { pause: null, result });
    [this.#open, this.rework] = [paused ? turn : null, null];
    if (payload.pending[0]?.kind === "plan") return void (turn.work.phase = 1);
    const records = new Map(payload.execution_records.map((record) => [record.task_id, record]));
    turn.work.tasks = new Map(payload.planner.task_graph.nodes.map((task) => [task.task_id, { ...task, ...records.get(task.task_id) }]));
  }

  #heard(answer, work, at) {
    const [pending] = this.#open?.answered?.pending ?? [];
    if (pending?.kind === "clarification") {
      this.#open.exchanges.push({ question: pending.data.questions.join(" "), answer: answer?.[pending.id] ?? answer });
    }
    work.log.push({ at, text: pending?.kind === "clarification" ? "You answered" : "You decided" });
  }
}

const UPDATES = {
  ...TABLE_UPDATES,
  thinking_step(work, { node, message }, at) {
    work.log.push({ at, text: message });
    work.phase = PHASE_AFTER[node] ?? work.phase;
  },
  progress: (work, data) => (work.progress = data),
  warning(work, { message, retry }, at) {
    work.log.push({ at, text: message });
    if (retry) work.retry = message;
    else if (!work.warnings.includes(message)) work.warnings.push(message);
  },
  error: (work, data) => (work.error = data),
  task_created(work, task) {
    work.tasks.set(task.task_id, task);
    work.phase = 2;
  },
  task_updated: (work, data) => update(work, data.task_id, { retry_in: null, ...data }),
  intermediate_result: (work, { task_id, evidence }) => update(work, task_id, { evidence }),
  outline(work, outline, at) {
    Object.assign(work, { outline: { ...outline, at }, sections: new Map(), phase: 3, drafts: work.drafts + 1 });
  },
  section(work, { section_id, title }, at) {
    work.sections.set(section_id, { title, at });
    work.drafts += 1;
    if (work.sections.size === work.outline?.sections.length) work.phase = 4;
  },
};

function update(work, id, fields) {
  if (work.tasks.has(id)) work.tasks.set(id, { ...work.tasks.get(id), ...fields });
}
