package acceptance

import (
	"regexp"
	"strings"
	"testing"

	"brine/internal/exit"
	"brine/internal/host/cachedir"
	"brine/internal/salt/realsalt/salttest"
)

func TestEachStarterRunsAsItIs(t *testing.T) {
	t.Parallel()
	salttest.SkipIfShort(t, "waits for the loads")
	for _, use := range []string{"guard", "size", "reproduce"} {
		t.Run(use, func(t *testing.T) {
			t.Parallel()
			text := brine(t, "init", use).Stdout
			if !strings.HasPrefix(text, "# yaml-language-server: $schema=") {
				t.Errorf("it begins %.60q", text)
			}
			run(t, exit.Pass, scenarioFile(t, text))
		})
	}
}

func TestDoctorSaysHowToMendWhatABareMachineLacks(t *testing.T) {
	t.Parallel()
	printed := salttest.Run(t, []string{"PATH=" + t.TempDir(), cachedir.Variable + "=" + t.TempDir()}, salttest.Brine(t), "doctor")
	for _, lack := range []string{"Python 3.14", "C compiler", "sandbox"} {
		if !regexp.MustCompile(`LACKS +`+lack+` .*\n +To mend it: .*install`).MatchString(printed.Stdout) || printed.Code != 0 {
			t.Errorf("%s: got %s", lack, printed)
		}
	}
}
