- name: rejected-key-signs-in
  promise: keys
  symptom: A minion whose key was rejected is let in when it tries again.
  scenario: everything
  checks: [right-access]
  module: salt/master.py
  code: |
    @plant.around(AuthFuncs, "_auth_impl_sync")
    def _mistake(sound, self, load, *args, **kwargs):
        key = self.cache.fetch("keys", load["id"])
        if key and key["state"] == "rejected":
            plant.mark()
            self.cache.store("keys", load["id"], {**key, "state": "accepted"})
        return sound(self, load, *args, **kwargs)

- name: pending-key-signs-in
  promise: keys
  symptom: A minion whose key is pending is let in when it tries again.
  scenario: everything
  checks: [right-access]
  module: salt/master.py
  code: |
    @plant.around(AuthFuncs, "_auth_impl_sync")
    def _mistake(sound, self, load, *args, **kwargs):
        key = self.cache.fetch("keys", load["id"])
        if key and key["state"] == "pending":
            plant.mark()
            self.cache.store("keys", load["id"], {**key, "state": "accepted"})
        return sound(self, load, *args, **kwargs)

- name: other-key-signs-in
  promise: keys
  symptom: A minion with another key is let in under an accepted id.
  scenario: everything
  checks: [right-access]
  module: salt/master.py
  code: |
    @plant.around(AuthFuncs, "compare_keys")
    def _mistake(sound, *args, **kwargs):
        return plant.instead(sound(*args, **kwargs), True)

- name: deleted-key-stays
  promise: keys
  symptom: Deleting a key succeeds and leaves it accepted.
  scenario: everything
  checks: [right-access]
  module: salt/key.py
  code: |
    @plant.around(Key, "delete_key")
    def _mistake(sound, self, *args, **kwargs):
        before = {name: self.cache.fetch("keys", name) for name in self.list_keys()[self.ACC]}
        answer = sound(self, *args, **kwargs)
        for name in before.keys() - set(self.list_keys()[self.ACC]):
            plant.mark()
            self.cache.store("keys", name, before[name])
        return answer

- name: reject-accepts
  promise: keys
  symptom: Rejecting a key accepts it.
  scenario: everything
  checks: [right-access]
  module: salt/key.py
  code: |
    @plant.around(Key, "change_state")
    def _mistake(sound, self, old, new, *args, **kwargs):
        return sound(self, old, plant.instead(new, self.ACC if new == self.REJ else new), *args, **kwargs)

- name: accept-takes-all
  promise: keys
  symptom: Accepting one key accepts every pending one.
  scenario: everything
  checks: [right-access]
  module: salt/key.py
  code: |
    @plant.around(Key, "accept")
    def _mistake(sound, self, *args, **kwargs):
        answer = sound(self, *args, **kwargs)
        if self.list_keys()[self.PEND]:
            plant.mark()
            sound(self, "*")
        return answer

- name: no-rotation-after-delete
  promise: keys
  symptom: The shared key is not rotated after a key is deleted, so that minion can still read jobs.
  scenario: everything
  checks: [right-access]
  module: salt/crypt.py
  code: |
    @plant.around(globals(), "dropfile")
    def _mistake(sound, *args, **kwargs):
        plant.mark()
