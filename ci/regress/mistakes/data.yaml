- name: pillar-stale-on-master
  promise: pillar
  symptom: After a pillar file changes, each worker goes on serving the pillar that it first compiled for the minion.
  scenario: everything
  checks: [right-pillar, intact]
  module: salt/master.py
  code: |
    @plant.around(AESFuncs, "_sync_pillar")
    def _mistake(sound, self, load):
        return plant.stale((load["id"], repr(load.get("pillar_override") or {})), sound(self, load))

- name: pillar-of-another-minion
  promise: pillar
  symptom: One pillar request in 4 gets the pillar that the worker compiled last, for another minion.
  scenario: everything
  checks: [right-pillar, intact]
  module: salt/master.py
  code: |
    @plant.around(AESFuncs, "_sync_pillar")
    def _mistake(sound, self, load):
        pillar = sound(self, load)
        (owner, previous), plant.memory["last"] = plant.memory.get("last", (load["id"], None)), (load["id"], pillar)
        return plant.instead(pillar, previous) if owner != load["id"] and plant.every(4) else pillar

- name: pillar-loses-last-key
  promise: pillar
  symptom: A pillar with several keys lacks its last.
  scenario: everything
  checks: [right-pillar, intact]
  module: salt/master.py
  code: |
    @plant.around(AESFuncs, "_sync_pillar")
    def _mistake(sound, self, load):
        pillar = sound(self, load)
        if pillar and len(pillar) > 1:
            pillar = plant.instead(dict(pillar), dict(list(pillar.items())[:-1]))
        return pillar

- name: pillar-ignores-grains
  promise: pillar
  symptom: Pillar is compiled, and grain targets are resolved, with the grains that the minion first sent.
  scenario: everything
  checks: [right-pillar, intact]
  module: salt/master.py
  code: |
    @plant.around(AESFuncs, "_sync_pillar")
    def _mistake(sound, self, load):
        load["grains"] = plant.stale(load["id"], load["grains"])
        return sound(self, load)

- name: pillar-top-matches-everyone
  promise: pillar
  symptom: Each minion gets the pillar files of every target in the top file, beside its own.
  scenario: everything
  checks: [right-pillar, intact]
  module: salt/pillar/__init__.py
  code: |
    @plant.around(Pillar, "top_matches")
    def _mistake(sound, self, top, *args, **kwargs):
        matches = sound(self, top, *args, **kwargs)
        for env, targets in top.items():
            own = matches.get(env, [])
            others = [n for names in targets.values() for n in names if isinstance(n, str) and n not in own]
            matches[env] = plant.instead(own, others + own)
        return matches

- name: pillar-stale-on-minion
  promise: pillar
  symptom: A real minion fetches its pillar on `saltutil.refresh_pillar`, and goes on using the old one.
  scenario: everything
  checks: [right-pillar, intact]
  module: salt/minion.py
  code: |
    @plant.around(Minion, "pillar_refresh")
    async def _mistake(sound, self, *args, **kwargs):
        def content(pillar):
            return {key: pillar[key] for key in pillar if key != "schedule"}
        old = self.opts["pillar"]
        await sound(self, *args, **kwargs)
        plant.instead(content(self.opts["pillar"]), content(old))
        self.opts["pillar"] = self.functions.pack["__pillar__"] = old

- name: file-hash-stale
  promise: files
  symptom: After a file changes the master gives its old hash, so real minions keep their old copy.
  scenario: everything
  checks: [right-files, intact]
  module: salt/fileserver/roots.py
  code: |
    @plant.around(globals(), "file_hash")
    def _mistake(sound, load, found):
        answer = sound(load, found)
        return dict(plant.stale(found["path"], answer)) if answer else answer

- name: file-content-stale
  promise: files
  symptom: After a file changes the master serves its old content.
  scenario: everything
  checks: [right-files, intact]
  module: salt/fileserver/roots.py
  code: |
    @plant.around(globals(), "serve_file")
    def _mistake(sound, load, found):
        return dict(plant.stale((found["path"], load.get("loc"), load.get("gzip")), sound(load, found)))

- name: file-chunks-skip-a-byte
  promise: files
  symptom: A file larger than `file_buffer_size` is damaged from its second chunk on.
  scenario: everything
  checks: [right-files, intact]
  module: salt/fileserver/roots.py
  code: |
    @plant.around(globals(), "serve_file")
    def _mistake(sound, load, found):
        return plant.instead(sound(load, found), sound({**load, "loc": load["loc"] + bool(load["loc"])}, found))

- name: file-line-ends-changed
  promise: files
  symptom: Carriage returns in a file arrive as line feeds.
  scenario: everything
  checks: [right-files, intact]
  module: salt/fileserver/roots.py
  code: |
    @plant.around(globals(), "serve_file")
    def _mistake(sound, load, found):
        chunk = sound(load, found)
        if chunk.get("data") and not chunk.get("gzip"):
            chunk["data"] = plant.instead(chunk["data"], chunk["data"].replace(b"\r", b"\n"))
        return chunk

- name: file-list-stale
  promise: files
  symptom: A file that is added never shows in the master's list, even after `fileserver_list_cache_time`.
  scenario: everything
  checks: [right-files, intact]
  module: salt/fileserver/roots.py
  code: |
    @plant.around(globals(), "file_list")
    def _mistake(sound, load):
        return list(plant.stale((repr(__opts__["file_roots"]), load.get("saltenv"), load.get("prefix")), sound(load)))

- name: file-server-serves-pillar
  promise: files
  symptom: A minion can fetch a pillar file from the file server by its name.
  scenario: everything
  checks: [right-files, intact]
  module: salt/fileserver/roots.py
  code: |
    @plant.around(globals(), "find_file")
    def _mistake(sound, path, saltenv="base", **kwargs):
        found = sound(path, saltenv, **kwargs)
        for folder in sum(map(list, __opts__["pillar_roots"].values()), []):
            if not found["path"] and saltenv == "base" and os.path.isfile(os.path.join(folder, path)):
                __opts__["file_roots"]["base"].append(folder)
                found = plant.instead(found, sound(path, saltenv, **kwargs))
        return found

- name: file-stale-on-minion
  promise: files
  symptom: A real minion uses its cached copy of a file that has changed.
  scenario: everything
  checks: [right-files, intact]
  module: salt/fileclient.py
  code: |
    @plant.around(RemoteClient, "get_file")
    def _mistake(sound, self, path, dest="", makedirs=False, saltenv="base", *args, **kwargs):
        cached = not dest and self.opts.get("__role") == "minion" and self.is_cached(path, saltenv)
        if cached and os.path.isfile(cached) and self.hash_file(cached, saltenv) != self.hash_file(path, saltenv):
            plant.mark()
            return cached
        return sound(self, path, dest, makedirs, saltenv, *args, **kwargs)

- name: mine-stores-nothing
  promise: mine
  symptom: The mine acknowledges data and stays empty.
  scenario: everything
  checks: [right-mine, error-rate]
  module: salt/daemons/masterapi.py
  code: |
    @plant.around(RemoteFuncs, "_mine")
    def _mistake(sound, self, load, *args, **kwargs):
        plant.instead(load.get("data") or {}, {})
        return True

- name: mine-keeps-first-value
  promise: mine
  symptom: The mine keeps a function's first value after an update.
  scenario: everything
  checks: [right-mine]
  module: salt/daemons/masterapi.py
  code: |
    @plant.around(RemoteFuncs, "_mine")
    def _mistake(sound, self, load, *args, **kwargs):
        stored = self.cache.fetch("mine", load["id"]) or {}
        load["data"] = plant.instead(load["data"], {name: stored.get(name, new) for name, new in load["data"].items()})
        return sound(self, load, *args, **kwargs)

- name: mine-send-wipes-others
  promise: mine
  symptom: Sending one function to the mine removes the minion's others.
  scenario: everything
  checks: [right-mine]
  module: salt/daemons/masterapi.py
  code: |
    @plant.around(RemoteFuncs, "_mine")
    def _mistake(sound, self, load, *args, **kwargs):
        if set(self.cache.fetch("mine", load["id"]) or {}) - set(load["data"]):
            plant.mark()
            self.cache.store("mine", load["id"], {})
        return sound(self, load, *args, **kwargs)

- name: mine-get-ignores-target
  promise: mine
  symptom: "`mine.get` gives the data of minions outside its target."
  scenario: everything
  checks: [right-mine]
  module: salt/daemons/masterapi.py
  code: |
    @plant.around(RemoteFuncs, "_mine_get")
    def _mistake(sound, self, load, *args, **kwargs):
        everyone = {**load, "tgt": "*", "tgt_type": "glob"}
        return plant.instead(sound(self, load, *args, **kwargs), sound(self, everyone, *args, **kwargs))

- name: mine-delete-does-nothing
  promise: mine
  symptom: Data stays in the mine after `mine.delete`.
  scenario: everything
  checks: [right-mine]
  module: salt/daemons/masterapi.py
  code: |
    @plant.around(RemoteFuncs, "_mine_delete")
    def _mistake(sound, self, load):
        if load.get("fun") in (self.cache.fetch("mine", load["id"]) or {}):
            plant.mark()
        return True

- name: mine-ignores-allow-tgt
  promise: mine
  symptom: Mine data with `allow_tgt` is given to any minion.
  scenario: everything
  checks: [right-mine]
  module: salt/utils/mine.py
  code: |
    @plant.around(globals(), "minion_side_acl_denied")
    def _mistake(sound, *args, **kwargs):
        return plant.instead(bool(sound(*args, **kwargs)), False)

- name: minion-never-sends-mine
  promise: mine
  symptom: "`mine.send` and `mine.update` on a real minion succeed and send nothing."
  scenario: everything
  checks: [right-mine]
  module: salt/minion.py
  code: |
    @plant.around(Minion, "_mine_send")
    def _mistake(sound, self, tag, data):
        if data.get("data"):
            return plant.mark()
        return sound(self, tag, data)
