// An assistant's grades, by answer id. Each is a `SavedGrade`, and is kept in `localStorage` under
// a key of its own, so that two tabs cannot overwrite each other's work on different answers.

/** Return the store for `share`, with the grades from the file and from earlier visits. */
export function createGradeStore(share) {
  const prefix = `probgen-marks/${JSON.stringify([share.gradebook_id, share.assistant])}/`;
  // A record is `{ grade, isInFile }`. `isInFile` is whether a saved file has the grade.
  const records = new Map();
  let isPersistent = true;

  function useStorage(operation) {
    try {
      return operation(localStorage);
    } catch {
      isPersistent = false;
    }
  }

  function writeRecord(record) {
    const id = record.grade.answer_id;
    records.set(id, record);
    useStorage((storage) => storage.setItem(prefix + id, JSON.stringify(record)));
  }

  function compareWithCurrent({ answer_id: id, decided_at: decidedAt }) {
    return records.has(id)
      ? Date.parse(decidedAt) - Date.parse(records.get(id).grade.decided_at)
      : 1;
  }

  /** Read the records that an earlier visit or another tab has stored. */
  function reloadRecords() {
    useStorage((storage) => {
      for (const key of Object.keys(storage).filter((name) => name.startsWith(prefix))) {
        const record = JSON.parse(storage.getItem(key));
        if (record.grade && compareWithCurrent(record.grade) >= 0) {
          records.set(record.grade.answer_id, record);
        }
      }
    });
  }

  /** Add those of `grades`, from a file, that are newer than the present ones. Return their count. */
  function mergeGrades(grades) {
    reloadRecords();
    const newerCount = grades.filter((grade) => compareWithCurrent(grade) > 0).length;
    for (const grade of grades) {
      if (compareWithCurrent(grade) >= 0) writeRecord({ grade, isInFile: true });
    }
    return newerCount;
  }

  useStorage((storage) => storage.setItem(`${prefix}probe`, "{}"));
  mergeGrades(share.grades);
  addEventListener("storage", ({ key }) => key?.startsWith(prefix) && reloadRecords());

  return {
    mergeGrades,
    isPersistent: () => isPersistent,
    getGrade: (id) => records.get(id)?.grade,
    listGrades: () => [...records.values()].map(({ grade }) => grade),
    countUnsavedGrades: () => [...records.values()].filter(({ isInFile }) => !isInFile).length,
    /** Store `grade` as decided now, and after the grade that it replaces, whatever the clock says. */
    setGrade(grade) {
      const previous = records.get(grade.answer_id)?.grade;
      const time = Math.max(Date.now(), previous ? Date.parse(previous.decided_at) + 1 : 0);
      writeRecord({
        grade: { ...grade, decided_at: new Date(time).toISOString() },
        isInFile: false,
      });
    },
    loadPosition: () => useStorage((storage) => JSON.parse(storage.getItem(`${prefix}position`))),
    savePosition: (position) =>
      useStorage((storage) =>
        storage.setItem(`${prefix}position`, JSON.stringify({ ...position })),
      ),
  };
}
