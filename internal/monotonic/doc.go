// Package monotonic is a clock that resolves less than a microsecond on every system,
// for spinning and for timing short work.
package monotonic
