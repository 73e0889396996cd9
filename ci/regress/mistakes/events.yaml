- name: new-event-missing
  promise: events
  symptom: Jobs run and return with no `new` event.
  scenario: everything
  checks: [right-events]
  module: salt/utils/event.py
  code: |
    @plant.around(SaltEvent, "fire_event")
    def _mistake(sound, self, data, tag, *args, **kwargs):
        if fnmatch.fnmatch(str(tag), "salt/job/*/new"):
            plant.mark()
            return True
        return sound(self, data, tag, *args, **kwargs)

- name: new-event-twice
  promise: events
  symptom: Each job has two `new` events.
  scenario: everything
  checks: [right-events]
  module: salt/utils/event.py
  code: |
    @plant.around(SaltEvent, "fire_event")
    def _mistake(sound, self, data, tag, *args, **kwargs):
        if fnmatch.fnmatch(str(tag), "salt/job/*/new"):
            plant.mark()
            sound(self, data, tag, *args, **kwargs)
        return sound(self, data, tag, *args, **kwargs)

- name: new-event-without-minions
  promise: events
  symptom: A `new` event names no minions.
  scenario: everything
  checks: [right-events]
  module: salt/utils/event.py
  code: |
    @plant.around(SaltEvent, "fire_event")
    def _mistake(sound, self, data, tag, *args, **kwargs):
        if fnmatch.fnmatch(str(tag), "salt/job/*/new"):
            data = plant.instead(data, {**data, "minions": []})
        return sound(self, data, tag, *args, **kwargs)

- name: new-event-without-arguments
  promise: events
  symptom: A `new` event has no arguments.
  scenario: everything
  checks: [right-events]
  module: salt/utils/event.py
  code: |
    @plant.around(SaltEvent, "fire_event")
    def _mistake(sound, self, data, tag, *args, **kwargs):
        if fnmatch.fnmatch(str(tag), "salt/job/*/new"):
            data = {**data, "arg": plant.instead(list(data["arg"]), [])}
        return sound(self, data, tag, *args, **kwargs)

- name: new-event-wrong-user
  promise: events
  symptom: A `new` event names the wrong user.
  scenario: everything
  checks: [right-events]
  module: salt/utils/event.py
  code: |
    @plant.around(SaltEvent, "fire_event")
    def _mistake(sound, self, data, tag, *args, **kwargs):
        if fnmatch.fnmatch(str(tag), "salt/job/*/new"):
            data = plant.instead(data, {**data, "user": "salt"})
        return sound(self, data, tag, *args, **kwargs)

- name: return-event-twice
  promise: events
  symptom: Each return is on the bus twice.
  scenario: everything
  checks: [return-once]
  module: salt/utils/event.py
  code: |
    @plant.around(SaltEvent, "fire_event")
    def _mistake(sound, self, data, tag, *args, **kwargs):
        if fnmatch.fnmatch(str(tag), "salt/job/*/ret/*"):
            plant.mark()
            sound(self, data, tag, *args, **kwargs)
        return sound(self, data, tag, *args, **kwargs)

- name: return-event-wrong-function
  promise: events
  symptom: A return's event names the wrong function.
  scenario: everything
  checks: [right-events]
  module: salt/utils/event.py
  code: |
    @plant.around(SaltEvent, "fire_event")
    def _mistake(sound, self, data, tag, *args, **kwargs):
        if fnmatch.fnmatch(str(tag), "salt/job/*/ret/*"):
            data = plant.instead(data, {**data, "fun": "test.ping"})
        return sound(self, data, tag, *args, **kwargs)

- name: auth-event-missing
  promise: events
  symptom: Sign-ins leave no `salt/auth` event.
  scenario: everything
  checks: [right-events]
  module: salt/utils/event.py
  code: |
    @plant.around(SaltEvent, "fire_event")
    def _mistake(sound, self, data, tag, *args, **kwargs):
        if fnmatch.fnmatch(str(tag), "salt/auth"):
            plant.mark()
            return True
        return sound(self, data, tag, *args, **kwargs)

- name: key-event-missing
  promise: events
  symptom: Accepting, rejecting or deleting a key leaves no `salt/key` event.
  scenario: everything
  checks: [right-events]
  module: salt/utils/event.py
  code: |
    @plant.around(SaltEvent, "fire_event")
    def _mistake(sound, self, data, tag, *args, **kwargs):
        if fnmatch.fnmatch(str(tag), "salt/key"):
            plant.mark()
            return True
        return sound(self, data, tag, *args, **kwargs)

- name: runner-event-missing
  promise: events
  symptom: A runner has no `salt/run/JID/new` event.
  scenario: everything
  checks: [right-events]
  module: salt/utils/event.py
  code: |
    @plant.around(SaltEvent, "fire_event")
    def _mistake(sound, self, data, tag, *args, **kwargs):
        if fnmatch.fnmatch(str(tag), "salt/run/*/new"):
            plant.mark()
            return True
        return sound(self, data, tag, *args, **kwargs)

- name: master-loses-minion-events
  promise: events
  symptom: One in 5 of the minions' own events is acknowledged and lost.
  scenario: everything
  checks: [right-events, no-lost-event]
  module: salt/master.py
  code: |
    @plant.around(AESFuncs, "_minion_event")
    def _mistake(sound, self, load):
        if not load.get("tag", "salt/").startswith(("salt/", "minion_start")):
            if plant.every(5):
                return plant.mark()
        return sound(self, load)

- name: master-repeats-minion-events
  promise: events
  symptom: One in 5 of the minions' own events is on the bus twice.
  scenario: everything
  checks: [right-events]
  module: salt/master.py
  code: |
    @plant.around(AESFuncs, "_minion_event")
    def _mistake(sound, self, load):
        if not load.get("tag", "salt/").startswith(("salt/", "minion_start")):
            if plant.every(5):
                plant.mark()
                sound(self, dict(load))
        return sound(self, load)

- name: master-misattributes-minion-events
  promise: events
  symptom: A minion's event bears the id of the first minion that the worker heard from.
  scenario: everything
  checks: [right-events]
  module: salt/master.py
  code: |
    @plant.around(AESFuncs, "_minion_event")
    def _mistake(sound, self, load):
        if not load.get("tag", "salt/").startswith(("salt/", "minion_start")):
            load["id"] = plant.stale("id", load["id"])
        return sound(self, load)

- name: minion-start-event-twice
  promise: events
  symptom: A real minion sends its start event twice.
  scenario: everything
  checks: [right-events]
  module: salt/minion.py
  code: |
    @plant.around(Minion, "_fire_master_minion_start")
    async def _mistake(sound, self):
        await sound(self)
        plant.mark()
        await sound(self)

- name: minion-event-never-sent
  promise: events
  symptom: "`event.send` on a real minion succeeds and sends nothing."
  scenario: everything
  checks: [right-events]
  module: salt/modules/event.py
  code: |
    @plant.around(globals(), "send")
    def _mistake(sound, *args, **kwargs):
        plant.mark()
        return True

- name: bus-drops-large-events
  promise: events
  symptom: Events above 16 KiB, returns among them, never reach listeners.
  scenario: everything
  checks: [right-events, no-lost-event, no-lost-return]
  module: salt/channel/server.py
  code: |
    @plant.around(MasterPubServerChannel, "publish_payload")
    async def _mistake(sound, self, load, *args, **kwargs):
        if len(load) > 16384:
            return plant.mark()
        return await sound(self, load, *args, **kwargs)
