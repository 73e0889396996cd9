- name: minion-glob-ignores-tail
  promise: targeting
  symptom: A real minion runs a job whose glob excludes it only after the first wildcard, as `*-1` does.
  scenario: everything
  checks: [right-targets]
  module: salt/matchers/glob_match.py
  code: |
    @plant.around(globals(), "match")
    def _mistake(sound, tgt, *args, **kwargs):
        misread = tgt.split("*")[0] + "*" if isinstance(tgt, str) and "*" in tgt else tgt
        return plant.instead(bool(sound(tgt, *args, **kwargs)), bool(sound(misread, *args, **kwargs)))

- name: minion-list-first-only
  promise: targeting
  symptom: A real minion ignores a job that lists it anywhere but first.
  scenario: everything
  checks: [right-targets]
  module: salt/matchers/list_match.py
  code: |
    @plant.around(globals(), "match")
    def _mistake(sound, tgt, *args, **kwargs):
        misread = (tgt.split(",") if isinstance(tgt, str) else list(tgt))[:1]
        return plant.instead(bool(sound(tgt, *args, **kwargs)), bool(sound(misread, *args, **kwargs)))

- name: minion-pcre-escaped
  promise: targeting
  symptom: A real minion ignores a job whose regular expression matches its id.
  scenario: everything
  checks: [right-targets]
  module: salt/matchers/pcre_match.py
  code: |
    @plant.around(globals(), "match")
    def _mistake(sound, tgt, *args, **kwargs):
        misread = re.escape(tgt)
        return plant.instead(bool(sound(tgt, *args, **kwargs)), bool(sound(misread, *args, **kwargs)))

- name: minion-grain-key-only
  promise: targeting
  symptom: A real minion runs a job for another value of a grain that it has.
  scenario: everything
  checks: [right-targets]
  module: salt/matchers/grain_match.py
  code: |
    @plant.around(globals(), "match")
    def _mistake(sound, tgt, *args, **kwargs):
        misread = tgt.rpartition(":")[0] + ":*"
        return plant.instead(bool(sound(tgt, *args, **kwargs)), bool(sound(misread, *args, **kwargs)))

- name: minion-grain-pcre-escaped
  promise: targeting
  symptom: A real minion ignores a job whose regular expression matches its grain.
  scenario: everything
  checks: [right-targets]
  module: salt/matchers/grain_pcre_match.py
  code: |
    @plant.around(globals(), "match")
    def _mistake(sound, tgt, *args, **kwargs):
        import re
        key, _, pattern = tgt.rpartition(":")
        misread = key + ":" + re.escape(pattern)
        return plant.instead(bool(sound(tgt, *args, **kwargs)), bool(sound(misread, *args, **kwargs)))

- name: minion-pillar-key-only
  promise: targeting
  symptom: A real minion runs a job for another value of a pillar key that it has.
  scenario: everything
  checks: [right-targets]
  module: salt/matchers/pillar_match.py
  code: |
    @plant.around(globals(), "match")
    def _mistake(sound, tgt, *args, **kwargs):
        misread = tgt.rpartition(":")[0] + ":*"
        return plant.instead(bool(sound(tgt, *args, **kwargs)), bool(sound(misread, *args, **kwargs)))

- name: minion-pillar-pcre-escaped
  promise: targeting
  symptom: A real minion ignores a job whose regular expression matches its pillar.
  scenario: everything
  checks: [right-targets]
  module: salt/matchers/pillar_pcre_match.py
  code: |
    @plant.around(globals(), "match")
    def _mistake(sound, tgt, *args, **kwargs):
        import re
        key, _, pattern = tgt.rpartition(":")
        misread = key + ":" + re.escape(pattern)
        return plant.instead(bool(sound(tgt, *args, **kwargs)), bool(sound(misread, *args, **kwargs)))

- name: minion-subnet-loses-mask
  promise: targeting
  symptom: A real minion ignores a job for a subnet that it is in.
  scenario: everything
  checks: [right-targets]
  module: salt/matchers/ipcidr_match.py
  code: |
    @plant.around(globals(), "match")
    def _mistake(sound, tgt, *args, **kwargs):
        misread = str(tgt).partition("/")[0]
        return plant.instead(bool(sound(tgt, *args, **kwargs)), bool(sound(misread, *args, **kwargs)))

- name: minion-compound-and-as-or
  promise: targeting
  symptom: A real minion runs a job for `A and B` though it matches only one.
  scenario: everything
  checks: [right-targets]
  module: salt/matchers/compound_match.py
  code: |
    @plant.around(globals(), "match")
    def _mistake(sound, tgt, *args, **kwargs):
        words = tgt.split() if isinstance(tgt, str) else tgt
        misread = ["or" if word == "and" else word for word in words]
        return plant.instead(bool(sound(tgt, *args, **kwargs)), bool(sound(misread, *args, **kwargs)))

- name: minion-compound-drops-not
  promise: targeting
  symptom: A real minion takes `not A` for `A`.
  scenario: everything
  checks: [right-targets]
  module: salt/matchers/compound_match.py
  code: |
    @plant.around(globals(), "match")
    def _mistake(sound, tgt, *args, **kwargs):
        words = tgt.split() if isinstance(tgt, str) else tgt
        misread = [word for word in words if word != "not"]
        return plant.instead(bool(sound(tgt, *args, **kwargs)), bool(sound(misread, *args, **kwargs)))

- name: nodegroup-is-everyone
  promise: targeting
  symptom: A job for a nodegroup runs on minions outside it.
  scenario: everything
  checks: [right-targets]
  module: salt/utils/minions.py
  code: |
    @plant.around(globals(), "nodegroup_comp")
    def _mistake(sound, *args, **kwargs):
        words = sound(*args, **kwargs)
        return plant.instead(words, ["*"]) if words else words

- name: master-glob-omits-one
  promise: targeting
  symptom: The minions expected for a glob (the reply to the publish, the `new` event) lack one that runs the job.
  scenario: everything
  checks: [right-targets]
  module: salt/utils/minions.py
  code: |
    @plant.around(CkMinions, "_check_glob_minions")
    def _mistake(sound, *args, **kwargs):
        found = sound(*args, **kwargs)
        if len(found["minions"]) > 2:
            found["minions"] = plant.instead(found["minions"], found["minions"][:-1])
        return found

- name: master-list-hides-missing
  promise: targeting
  symptom: A listed id that has no key is not reported as missing.
  scenario: everything
  checks: [right-targets]
  module: salt/utils/minions.py
  code: |
    @plant.around(CkMinions, "_check_list_minions")
    def _mistake(sound, *args, **kwargs):
        found = sound(*args, **kwargs)
        return plant.instead(found, {**found, "missing": []})

- name: master-data-target-expects-all
  promise: targeting
  symptom: For a grain or pillar target the master expects every minion, so callers wait for those that do not match.
  scenario: everything
  checks: [right-targets]
  module: salt/utils/minions.py
  code: |
    @plant.around(CkMinions, "_check_cache_minions")
    def _mistake(sound, self, *args, **kwargs):
        found = sound(self, *args, **kwargs)
        return {**found, "minions": plant.instead(sorted(found["minions"]), sorted(self._pki_minions()))}

- name: master-publish-shortens-list
  promise: targeting
  symptom: The last minion of a list of three or more is expected, and never gets the job.
  scenario: everything
  checks: [right-targets]
  module: salt/master.py
  code: |
    @plant.around(ClearFuncs, "_prep_pub")
    def _mistake(sound, *args, **kwargs):
        load = sound(*args, **kwargs)
        if isinstance(load["tgt"], list) and len(load["tgt"]) > 2:
            load["tgt"] = plant.instead(load["tgt"], load["tgt"][:-1])
        return load

- name: master-publish-drops-target-type
  promise: targeting
  symptom: A grain, pillar or compound target reaches the minions as a glob, and none runs it.
  scenario: everything
  checks: [right-targets]
  module: salt/master.py
  code: |
    @plant.around(ClearFuncs, "_prep_pub")
    def _mistake(sound, *args, **kwargs):
        load = sound(*args, **kwargs)
        if load.get("tgt_type") in ("grain", "pillar", "compound"):
            load["tgt_type"] = plant.instead(load["tgt_type"], "glob")
        return load
