package link

// Backlog returns how many messages the peer has yet to take.
func (o *Outbox) Backlog() int {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.messages
}
