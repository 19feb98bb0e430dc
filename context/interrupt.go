package context

// Interrupted reports whether the gear's scope has ended. If so the body should
// return at once, and the gear fails as if it had been skipped.
func (call *Call) Interrupted() bool {
	scope := call.running().scope
	if !scope.cancelled() {
		return false
	}
	call.runner.aborted = scope.cancellation()
	return true
}
