package gears

import "github.com/rs/zerolog"

// WithLogger sends structured logs to the logger. By default there are none. Failed gears
// are at warn level, transfers at debug, and all other gears at trace.
func WithLogger(log zerolog.Logger) Option { return func(s *settings) { s.log = log } }

// logEvents adds a meta gear if the logger wants anything of one.
func (s *settings) logEvents() {
	log := s.log
	level := max(log.GetLevel(), zerolog.GlobalLevel())
	if log.GetLevel() > zerolog.WarnLevel {
		return
	}
	WithMetaGear(MetaGear{Timed: level <= zerolog.TraceLevel, After: func(e *Event) {
		switch {
		case e.Kind == ChunkEvent:
		case e.Kind != GearEvent:
			logTransfer(log.Debug(), e)
		case e.Err != nil && !e.Skipped:
			log.Warn().Str("gear", e.Name).Err(e.Err).Msg("gear failed")
		case level > zerolog.TraceLevel:
		case e.Skipped:
			log.Trace().Str("gear", e.Name).Err(e.Err).Msg("gear skipped")
		default:
			log.Trace().Str("gear", e.Name).Int("device", e.Device).Int("together", e.Together).Dur("took", e.End-e.Start).Msg("gear ran")
		}
	}})(s)
}

func logTransfer(line *zerolog.Event, e *Event) {
	for _, data := range e.Data {
		line = line.Stringer("data", data)
	}
	line.Int("device", e.Device).Int("bytes", e.Bytes).Dur("took", e.Busy).Err(e.Err).Msg(e.Kind.String())
}
