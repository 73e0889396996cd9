package simulated_test

import (
	"context"
	"crypto/sha256"
	"fmt"
	"io"
	"maps"
	"math/rand/v2"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"time"

	"brine/internal/py/saltyaml"
	"brine/internal/py/value"
	"brine/minion/internal/job"
	"brine/minion/internal/release"
	"brine/minion/internal/simulated"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

// server is a file server that notes each download.
type server struct {
	job.Files
	files   map[string]string
	fetched []string
}

func (s *server) Hash(_ context.Context, _, path string) (sum, hashType string, err error) {
	text, found := s.files[path]
	if !found {
		return "", "", job.ErrNotFound
	}
	return fmt.Sprintf("%x", sha256.Sum256([]byte(text))), "sha256", nil
}

func (s *server) Fetch(_ context.Context, _, path string, w io.Writer) error {
	s.fetched = append(s.fetched, path)
	_, err := io.WriteString(w, strings.ReplaceAll(s.files[path], "DAMAGED", ""))
	return err
}

func (s *server) Mode(context.Context, string, string) (int64, error)    { return 0o644, nil }
func (s *server) Dirs(context.Context, string, string) ([]string, error) { return nil, nil }
func (s *server) List(context.Context, string, string) ([]string, error) {
	return slices.Sorted(maps.Keys(s.files)), nil
}

// minion is the host of one executor.
type minion struct {
	job.Host
	server   server
	model    simulated.Model
	executor *simulated.Executor
	killed   []string
}

func newMinion(files map[string]string) *minion {
	m := &minion{server: server{files: files}, model: simulated.Model{Owns: func(*value.Map) bool { return true }}}
	m.executor = simulated.New(&m.model, rand.New(rand.NewPCG(1, 1)))
	return m
}

func (m *minion) ID() string                         { return "web-1" }
func (m *minion) Options() *value.Map                { return nil }
func (m *minion) Grains() *value.Map                 { return value.NewMap("role", "web") }
func (m *minion) Pillar() *value.Map                 { return value.NewMap("db", value.NewMap("port", 5432)) }
func (m *minion) Release() *release.Release          { return must(release.Parse("3006.9")) }
func (m *minion) Files() job.Files                   { return &m.server }
func (m *minion) SeparateFiles() (job.Files, func()) { return &m.server, func() {} }
func (m *minion) Connect() job.Connection            { return nil }
func (m *minion) Running() ([]*value.Map, error)     { return nil, nil }
func (m *minion) Kill(jid string) bool               { m.killed = append(m.killed, jid); return true }

func (m *minion) Request(context.Context, string, *value.Map) (any, error) { return nil, nil }
func (m *minion) FetchPillar(context.Context, job.PillarRequest) (*value.Map, error) {
	return m.Pillar(), nil
}

func (m *minion) run(t *testing.T, line string) job.Result {
	words := strings.Fields(line)
	return m.executor.Execute(t.Context(), m, &job.Job{JID: "1", Fun: words[0], Arg: saltyaml.JoinArgs(saltyaml.ParseArgs(words[1:]))})
}

// expect takes, for each call, how its retcode and return begin.
func (m *minion) expect(t *testing.T, answers map[string]string) {
	t.Helper()
	for line, want := range answers {
		result := m.run(t, line)
		if got := fmt.Sprint(result.Retcode, " ", value.Str(result.Return)); !strings.HasPrefix(got, want) || result.Success != (result.Retcode == 0) {
			t.Errorf("%s: got %+v, want %s", line, result, want)
		}
	}
}

func TestAnswersAndRefusals(t *testing.T) {
	newMinion(map[string]string{"motd": "hello", "torn": "DAMAGED"}).expect(t, map[string]string{
		"test.echo é":                  "0 é",
		"test.version":                 "0 3006.9",
		"test.retcode 3":               "3 True",
		"grains.item role nope":        "0 {'role': 'web', 'nope': ''}",
		"pillar.get db:port":           "0 5432",
		"pillar.get db:host default=x": "0 x",
		"cp.cache_file salt://motd":    "0 /var/cache/salt/minion/files/base/motd",
		"cp.cache_file salt://nope":    "0 False",
		"cp.cache_file salt://torn":    "1 ERROR: salt://torn does not match the hash",
		"cp.cache_file /etc/hostname":  "1 ERROR: a simulated minion fetches only salt:// URLs",
		"mine.send test.ping":          "1 ERROR: a simulated minion sends no mine data",
		"test.echo":                    "1 Passed invalid arguments to test.echo",
		"pkg.install vim":              "1 'pkg.install' is not available.",
		"state.apply nope":             `1 ["No matching sls found for 'nope' in env 'base'"]`,
		"state.apply":                  "2 {'no_|-states_|-states_|-None'",
	})
}

func TestOthersJobsGetOnlyPingsAndFindJobs(t *testing.T) {
	m := newMinion(nil)
	m.model.Owns = func(*value.Map) bool { return false }
	m.expect(t, map[string]string{"test.ping": "0 True", "saltutil.find_job 2": "0 {}", "cmd.run true": "1 ERROR: web-1 is a simulated minion"})
}

func TestTheClosestBehaviourShapesAnAnswer(t *testing.T) {
	behaviour := func(size int, failure float64) simulated.Behaviour {
		return simulated.Behaviour{Time: func(*rand.Rand) time.Duration { return 0 }, Size: func(*rand.Rand) int { return size }, Failure: failure}
	}
	m := newMinion(nil)
	m.model.Behaviours = map[string]simulated.Behaviour{"*": behaviour(4, 1), "pkg.*": behaviour(100, 0), "pkg.remove": behaviour(0, 0)}
	m.expect(t, map[string]string{
		"test.ping":           "1 ERROR: a simulated failure of test.ping",
		"cmd.run_all true":    "1 {'pid': 4242, 'retcode': 1, 'stdout': 'This', 'stderr': 'a simulated failure'}",
		"pkg.remove vim":      "0 True",
		"saltutil.find_job 2": "0 {}",
	})
	if text, _ := m.run(t, "pkg.install vim").Return.(string); len(text) != 100 {
		t.Errorf("got %q", text)
	}
}

func TestSabotageLastsUntilItIsEnded(t *testing.T) {
	m := newMinion(nil)
	m.executor.Sabotage(func(*value.Map) simulated.Sabotage { return simulated.Nonsense })
	if result := m.run(t, "test.ping"); result.Return == true || !result.Success {
		t.Errorf("nonsense: %+v", result)
	}
	m.executor.Sabotage(func(*value.Map) simulated.Sabotage { return simulated.Die })
	m.run(t, "test.ping")
	m.executor.Sabotage(nil)
	if result := m.run(t, "test.ping"); result.Return != true || len(m.killed) != 1 {
		t.Errorf("got %+v, after %d kills", result, len(m.killed))
	}
}

func TestAHighstateFetchesWhatItNamesAndThenOnlyWhatChanged(t *testing.T) {
	m := newMinion(map[string]string{
		"top.sls": "base:\n  'G@role:web': [web]\n  'db*': [db]\n",
		"web/init.sls": "{% from './map.jinja' import port %}\r\ninclude:\r\n  - .site\r\n# salt://commented\r\n" +
			"conf:\r\n  file.managed:\r\n    - name: /etc/web\r\n    - source: [salt://nope, salt://web/conf]\r\n",
		"web/site.sls":  "include:\n  - web\n{% if port %}\n/srv:\n  file.recurse:\n    - source: salt://web/www\n{% endif %}\n",
		"web/map.jinja": "", "web/conf": "", "web/www/index": "", "web/www-old/index": "", "db.sls": "", "commented": "",
	})
	for _, want := range []string{"top.sls web/init.sls web/map.jinja web/site.sls web/www/index web/conf", "web/conf"} {
		result := m.run(t, "state.apply")
		if got := strings.Join(m.server.fetched, " "); got != want || result.Retcode != 0 {
			t.Fatalf("fetched %s, and gave %+v", got, result)
		}
		if got := strings.Join(result.Return.(*value.Map).Names(), " "); got != "file_|-/srv_|-/srv_|-recurse file_|-conf_|-/etc/web_|-managed" {
			t.Errorf("the states are %s", got)
		}
		m.server.fetched, m.server.files["web/conf"] = nil, "changed"
	}
	delete(m.server.files, "web/conf")
	if result := m.run(t, "state.apply web"); result.Retcode != 2 || !strings.Contains(value.Str(result.Return), "salt://web/conf not found") {
		t.Errorf("without its source: %+v", result)
	}
}

func TestNothingImportedTouchesTheHost(t *testing.T) {
	imports := strings.Fields(string(must(exec.Command("go", "list", "-f", `{{join .Imports " "}} {{join .Deps " dep:"}}`).Output())))
	for _, banned := range []string{"os", "syscall", "net", "dep:os/exec", "dep:brine/minion/internal/hostfs", "dep:brine/minion/internal/filecache"} {
		if slices.Contains(imports, banned) || !slices.Contains(imports, "context") {
			t.Errorf("%s is among %v", banned, imports)
		}
	}
}
