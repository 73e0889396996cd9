package proc

import (
	"fmt"
	"io"
	"os"
	"strings"
)

// tailBytes bounds what Tail reads, however long the lines are.
const tailBytes = 16 << 10

// Tail returns the last lines of a log, for an error message, or says why there are none.
func Tail(path string, lines int) string {
	file, err := os.Open(path)
	if err != nil {
		return fmt.Sprintf("(%v)", err)
	}
	defer file.Close()
	if info, err := file.Stat(); err == nil && info.Size() > tailBytes {
		_, _ = file.Seek(-tailBytes, io.SeekEnd)
	}
	data, _ := io.ReadAll(io.LimitReader(file, tailBytes))
	text := strings.TrimSpace(strings.ToValidUTF8(string(data), "\uFFFD"))
	if text == "" {
		return "(the log is empty)"
	}
	all := strings.Split(text, "\n")
	return strings.Join(all[max(0, len(all)-lines):], "\n")
}
