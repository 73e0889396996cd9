package control

import (
	"fmt"
	"io"
	"net"
)

// JobGateOption is the built-in minion's option that holds the path of its JobGate.
const JobGateOption = "brine_job_gate"

// FirstPage is how much of a file shows first, as the kernel copies a write in a page at a time.
const FirstPage = 4096

// JobGate is the path of a Unix socket through which a run can suspend one of the built-in
// minion's jobs, which are goroutines. The job sends a line with its jid and how many bytes
// it has yet to write, and waits until the other end closes. The empty JobGate holds nothing.
type JobGate string

// Write writes a job's proc file, and waits at the gate after the first page.
func (g JobGate) Write(file io.Writer, jid string, data []byte) error {
	first := min(len(data), FirstPage)
	if _, err := file.Write(data[:first]); err != nil {
		return err
	}
	if g != "" {
		g.wait(jid, len(data)-first)
	}
	_, err := file.Write(data[first:])
	return err
}

// wait ignores errors: with nobody listening there is no fault, and the job goes on.
func (g JobGate) wait(jid string, unwritten int) {
	conn, err := net.Dial("unix", string(g))
	if err != nil {
		return
	}
	defer conn.Close()
	_, _ = fmt.Fprintln(conn, jid, unwritten)
	_, _ = conn.Read(make([]byte, 1))
}

// ReadWaitingJob reads what a job says as it comes to the gate.
func ReadWaitingJob(conn io.Reader) (jid string, unwritten int, err error) {
	_, err = fmt.Fscanln(io.LimitReader(conn, longestMessage), &jid, &unwritten)
	return jid, unwritten, err
}
