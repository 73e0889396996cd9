package reports_test

import (
	"bufio"
	"cmp"
	"encoding/json"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"
	"time"

	"brine/internal/salt/realsalt/salttest"
)

// browser drives one tab of headless Chromium over the DevTools pipe, which carries JSON
// messages that end in NUL. The Go clients of that protocol take minutes to compile.
type browser struct {
	commands, replies *os.File
	reader            *bufio.Reader
	session           string
	lastID            int

	// What the tab has done since the last open.
	loaded               bool
	requests, complaints []string
}

type devToolsMessage struct {
	ID                    int
	Method                string
	Params, Result, Error json.RawMessage
}

type object = map[string]any

func findBrowser(t *testing.T) string {
	t.Helper()
	for _, name := range []string{os.Getenv("BRINE_TEST_BROWSER"), "chromium-headless-shell", "chromium", "chromium-browser", "google-chrome"} {
		if path, err := exec.LookPath(name); err == nil {
			return path
		}
	}
	t.Fatal("this test needs Chromium: install chromium-headless-shell or chromium, or name the program in BRINE_TEST_BROWSER")
	return ""
}

func startBrowser(t *testing.T) *browser {
	t.Helper()
	dir := salttest.TempDir(t)
	command := exec.Command(findBrowser(t), "--headless", "--remote-debugging-pipe", "--user-data-dir="+dir, "--disable-gpu", "--no-first-run",
		"--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-dev-shm-usage", "--host-resolver-rules=MAP * ~NOTFOUND")
	if os.Geteuid() == 0 {
		command.Args = append(command.Args, "--no-sandbox") // Chromium does not start as root otherwise.
	}
	commandsIn, commands := pipe(t)
	replies, repliesOut := pipe(t)
	log := must(os.Create(filepath.Join(dir, "log")))
	defer log.Close()
	command.ExtraFiles, command.Stderr, command.SysProcAttr = []*os.File{commandsIn, repliesOut}, log, &syscall.SysProcAttr{Setpgid: true}
	if err := command.Start(); err != nil {
		t.Fatal(err)
	}
	commandsIn.Close()
	repliesOut.Close()
	t.Cleanup(func() {
		_ = syscall.Kill(-command.Process.Pid, syscall.SIGKILL)
		_ = command.Wait()
		if t.Failed() {
			t.Logf("the browser's log:\n%s", must(os.ReadFile(log.Name())))
		}
	})
	b := &browser{commands: commands, replies: replies, reader: bufio.NewReader(replies)}
	var tab struct{ TargetID, SessionID string }
	b.call(t, "Target.createTarget", object{"url": "about:blank"}, &tab)
	b.call(t, "Target.attachToTarget", object{"targetId": tab.TargetID, "flatten": true}, &tab)
	b.session = tab.SessionID
	for _, domain := range []string{"Page", "Runtime", "Log", "Network"} {
		b.call(t, domain+".enable", object{}, nil)
	}
	// Some errors, such as those of observers, reach only the window.
	b.call(t, "Page.addScriptToEvaluateOnNewDocument", object{"source": `addEventListener("error", (event) => console.error(event.message))`}, nil)
	return b
}

func pipe(t *testing.T) (in, out *os.File) {
	t.Helper()
	in, out, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		in.Close()
		out.Close()
	})
	return in, out
}

func (b *browser) call(t *testing.T, method string, params object, result any) {
	t.Helper()
	b.lastID++
	request := object{"id": b.lastID, "method": method, "params": params}
	if b.session != "" {
		request["sessionId"] = b.session
	}
	if _, err := b.commands.Write(append(must(json.Marshal(request)), 0)); err != nil {
		t.Fatalf("%s: %v", method, err)
	}
	reply := b.next(t)
	for reply.ID != b.lastID {
		reply = b.next(t)
	}
	if reply.Error != nil || (result != nil && json.Unmarshal(reply.Result, result) != nil) {
		t.Fatalf("%s: %s%s", method, reply.Error, reply.Result)
	}
}

func (b *browser) next(t *testing.T) (message devToolsMessage) {
	t.Helper()
	_ = b.replies.SetReadDeadline(time.Now().Add(salttest.Patience))
	data, err := b.reader.ReadBytes(0)
	if err == nil {
		err = json.Unmarshal(data[:len(data)-1], &message)
	}
	if err != nil {
		t.Fatalf("reading from the browser: %v", err)
	}
	switch message.Method {
	case "Page.loadEventFired":
		b.loaded = true
	case "Network.requestWillBeSent":
		var sent struct{ Request struct{ URL string } }
		_ = json.Unmarshal(message.Params, &sent)
		b.requests = append(b.requests, cmp.Or(sent.Request.URL, string(message.Params)))
	case "Runtime.exceptionThrown", "Runtime.consoleAPICalled", "Log.entryAdded":
		b.complaints = append(b.complaints, string(message.Params))
	case "Page.javascriptDialogOpening":
		t.Fatalf("the page opened a dialog: %s", message.Params)
	}
	return message
}

func (b *browser) resize(t *testing.T, width int) {
	t.Helper()
	b.call(t, "Emulation.setDeviceMetricsOverride", object{"width": width, "height": 900, "deviceScaleFactor": 1, "mobile": false}, nil)
}

func (b *browser) open(t *testing.T, path string) {
	t.Helper()
	b.loaded, b.requests, b.complaints = false, nil, nil
	b.call(t, "Page.navigate", object{"url": (&url.URL{Scheme: "file", Path: path}).String()}, nil)
	for !b.loaded {
		b.next(t)
	}
}

// evaluate gives an expression's value once the page has drawn what it had pending.
func (b *browser) evaluate(t *testing.T, expression string, value any) {
	t.Helper()
	var reply struct {
		Result           struct{ Value json.RawMessage }
		ExceptionDetails json.RawMessage
	}
	settled := "(async () => { for (let i = 0; i < 4; i++) await new Promise(requestAnimationFrame); return (" + expression + "); })()"
	b.call(t, "Runtime.evaluate", object{"expression": settled, "awaitPromise": true, "returnByValue": true}, &reply)
	if err := json.Unmarshal(reply.Result.Value, value); err != nil || reply.ExceptionDetails != nil {
		t.Fatalf("%s: %v %s", expression, err, reply.ExceptionDetails)
	}
}

func (b *browser) mouse(t *testing.T, event string, x, y float64, clicks int) {
	t.Helper()
	b.call(t, "Input.dispatchMouseEvent", object{"type": event, "x": x, "y": y, "button": "left", "clickCount": clicks}, nil)
}
