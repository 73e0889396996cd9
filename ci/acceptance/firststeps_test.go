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
			file := scenarioFile(t, text)
			if printed := brine(t, "validate", file); !strings.HasPrefix(printed.Stdout, file+" is valid: ") {
				t.Errorf("got %s", printed)
			}
			if printed := run(t, exit.Pass, file).printed; strings.Contains(printed.Stdout, "is unknown to") {
				t.Errorf("it sets an option that does nothing: %s", printed)
			}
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
