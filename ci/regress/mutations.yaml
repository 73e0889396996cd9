# Salt's master, channel, client, minion and job-cache code.
files:
  - salt/master.py
  - salt/daemons/masterapi.py
  - salt/channel/client.py
  - salt/channel/server.py
  - salt/client/__init__.py
  - salt/client/mixins.py
  - salt/minion.py
  - salt/returners/local_cache.py
  - salt/utils/job.py

# Checks may be added for the survivors of the first draw. The second gives the score.
seeds: [1, 2]

survivors: []
