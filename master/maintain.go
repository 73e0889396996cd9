package master

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"brine/internal/py/value"
	"brine/master/internal/keys"
	"brine/master/internal/targets"
)

// dropfileInterval is far below Salt's, since the check is one stat and a revoked minion listens until then.
const dropfileInterval = 250 * time.Millisecond

func (m *Master) maintain() {
	m.background.Go(func() { m.every(m.settings.loopInterval, m.cleanUp) })
	if m.settings.presenceEvents {
		m.background.Go(m.tellPresence)
	}
	m.every(dropfileInterval, m.rotateIfAsked)
}

func (m *Master) every(interval time.Duration, do func()) {
	ticker := time.NewTicker(interval)
	defer ticker.Stop()
	for {
		select {
		case <-ticker.C:
			do()
		case <-m.ctx.Done():
			return
		}
	}
}

func (m *Master) cleanUp() {
	if m.settings.keepJobs > 0 {
		cutoff := m.clock.Now().Add(-m.settings.keepJobs)
		m.report("Cannot expire jobs", errors.Join(m.jobs.Expire(cutoff), removeOlder(m.publishAuthDir(), cutoff)))
	}
	m.report("Cannot expire tokens", m.eauth.RemoveExpiredTokens())
	m.report("Cannot renew session keys", errors.Join(m.authority.RenewSessions(), m.authority.ForgetDeparted()))
}

func removeOlder(dir string, cutoff time.Time) error {
	entries, err := os.ReadDir(dir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	for _, entry := range entries {
		if info, failed := entry.Info(); failed == nil && info.ModTime().Before(cutoff) {
			err = errors.Join(err, os.Remove(filepath.Join(dir, entry.Name())))
		}
	}
	return err
}

func (m *Master) rotateIfAsked() {
	m.publishing.Lock()
	defer m.publishing.Unlock()
	m.rotateIfAskedLocked()
}

func (m *Master) rotateIfAskedLocked() {
	if keys.TakeRotationRequest(m.settings.cacheDir) {
		m.report("Cannot rotate the shared key", m.rotateLocked())
	}
}

func (m *Master) rotateKey() error {
	m.publishing.Lock()
	defer m.publishing.Unlock()
	return m.rotateLocked()
}

func (m *Master) rotateLocked() error {
	if err := m.authority.Rotate(); err != nil {
		return err
	}
	m.log.Info("Rotated the shared key")
	m.fire("key", value.NewMap("rotate_aes_key", true))
	if m.settings.pingOnRotate {
		m.background.Go(func() {
			_, err := m.publish(m.ownJob("test.ping", targets.Target{Expression: "*"}))
			m.report("Cannot ping after the rotation", err)
		})
	}
	return nil
}
