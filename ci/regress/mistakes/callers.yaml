- name: command-exits-0-on-failure
  promise: callers
  symptom: The salt command exits with 0 after a failed job.
  scenario: everything
  checks: [honest-answer, right-result]
  module: salt/cli/salt.py
  code: |
    @plant.around(SaltCMD, "_get_retcode")
    def _mistake(sound, *args, **kwargs):
        return plant.instead(sound(*args, **kwargs), 0)

- name: command-omits-a-minion
  promise: callers
  symptom: The salt command does not print the second return of a job.
  scenario: everything
  checks: [honest-answer, right-result]
  module: salt/client/__init__.py
  code: |
    @plant.around(LocalClient, "cmd_cli")
    def _mistake(sound, *args, **kwargs):
        for number, returned in enumerate(sound(*args, **kwargs)):
            if number == 1 and returned:
                plant.mark()
            else:
                yield returned

- name: client-swaps-returns
  promise: callers
  symptom: The API and runners give each minion's result under another's id.
  scenario: everything
  checks: [honest-answer, right-result]
  module: salt/client/__init__.py
  code: |
    @plant.around(LocalClient, "cmd")
    def _mistake(sound, *args, **kwargs):
        returns = sound(*args, **kwargs)
        if not isinstance(returns, dict):
            return returns
        return plant.instead(returns, dict(zip(returns, reversed(returns.values()))))

- name: runner-execute-omits-a-minion
  promise: callers
  symptom: The `salt.execute` runner omits one of several minions.
  scenario: everything
  checks: [honest-answer, right-result]
  module: salt/runners/salt.py
  code: |
    @plant.around(globals(), "execute")
    def _mistake(sound, *args, **kwargs):
        returns = sound(*args, **kwargs)
        if len(returns) > 1:
            plant.mark()
            returns.popitem()
        return returns

- name: runner-lookup-finds-nothing
  promise: callers
  symptom: "`jobs.lookup_jid` is empty for a job that `jobs.list_job` has returns for."
  scenario: everything
  checks: [job-cache]
  module: salt/runners/jobs.py
  code: |
    @plant.around(globals(), "lookup_jid")
    def _mistake(sound, *args, **kwargs):
        return plant.instead(sound(*args, **kwargs), {})

- name: api-fails-after-running
  promise: callers
  symptom: Each job through the API runs, and its call ends in HTTP 500.
  scenario: everything
  checks: [right-result, error-rate]
  module: salt/netapi/__init__.py
  code: |
    @plant.around(NetapiClient, "local")
    def _mistake(sound, *args, **kwargs):
        sound(*args, **kwargs)
        plant.mark()
        raise KeyError("ret")

- name: api-runs-twice
  promise: callers
  symptom: One call of the API runs as two jobs.
  scenario: everything
  checks: [run-once]
  module: salt/netapi/__init__.py
  code: |
    @plant.around(NetapiClient, "local")
    def _mistake(sound, *args, **kwargs):
        sound(*args, **kwargs)
        plant.mark()
        return sound(*args, **kwargs)

- name: api-drops-keywords
  promise: callers
  symptom: A job through the API loses its `kwarg`.
  scenario: everything
  checks: [honest-answer, right-result]
  module: salt/netapi/__init__.py
  code: |
    @plant.around(NetapiClient, "local")
    def _mistake(sound, *args, **kwargs):
        if kwargs.pop("kwarg", None):
            plant.mark()
        return sound(*args, **kwargs)

- name: api-async-gives-old-jid
  promise: callers
  symptom: The API answers `local_async` with the jid of its first such job.
  scenario: everything
  checks: [honest-answer, right-result]
  module: salt/netapi/__init__.py
  code: |
    @plant.around(NetapiClient, "local_async")
    def _mistake(sound, *args, **kwargs):
        published = sound(*args, **kwargs)
        return {**published, "jid": plant.stale("jid", published["jid"])} if published else published

- name: api-takes-any-password
  promise: callers
  symptom: The API lets a wrong password in.
  scenario: everything
  checks: [right-access]
  module: salt/auth/sharedsecret.py
  code: |
    @plant.around(globals(), "auth")
    def _mistake(sound, *args, **kwargs):
        return plant.instead(bool(sound(*args, **kwargs)), True)
