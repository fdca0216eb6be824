// Stores draft answers in the browser between visits. A draft belongs to one student and one sheet.
class Drafts {
  constructor(sheet) {
    this.prefix = `probgen ${sheet} `;
    // No student's name has a leading space, so the probe overwrites no draft.
    this.works = this.write(" probe", {}) && this.write(" probe", null);
  }

  key(name) {
    return this.prefix + name.normalize("NFC").toLowerCase().replaceAll(/\s+/g, " ");
  }

  /** Return the storage and key of a draft. A null `name` uses the tab's session storage. */
  locate(name) {
    return name === null ? [sessionStorage, this.prefix] : [localStorage, this.key(name)];
  }

  read(name) {
    try {
      const [storage, key] = this.locate(name);
      return JSON.parse(storage.getItem(key)) ?? {};
    } catch {
      return {};
    }
  }

  /** Return the names that `name` was corrected from. */
  readFormerNames(name) {
    return this.read(` former ${name}`).names ?? [];
  }

  writeFormerNames(name, names) {
    this.write(` former ${name}`, names.length ? { names } : null);
  }

  /** Store `draft`, or remove it if null. Return false if storage is blocked or full. */
  write(name, draft) {
    try {
      const [storage, key] = this.locate(name);
      if (draft) storage.setItem(key, JSON.stringify(draft));
      else storage.removeItem(key);
      return true;
    } catch {
      return false;
    }
  }
}
