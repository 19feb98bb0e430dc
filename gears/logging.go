package gears

import "github.com/rs/zerolog"

// WithLogger sends structured logs to the logger. By default there are none. Failed gears
// are at warn level, and transfers at debug. Other gears are too many to log; see [WithTrace].
func WithLogger(log zerolog.Logger) Option { return func(s *settings) { s.log = log } }

// logEvents adds a meta gear if the logger wants anything of one.
func (s *settings) logEvents() {
	log := s.log
	if log.GetLevel() > zerolog.WarnLevel {
		return
	}
	WithMetaGear(MetaGear{After: func(e *Event) {
		switch {
		case e.Kind == ChunkEvent:
		case e.Kind != GearEvent:
			logTransfer(log.Debug(), e)
		case e.Err != nil && !e.Skipped:
			log.Warn().Str("gear", e.Name).Err(e.Err).Msg("gear failed")
		}
	}})(s)
}

func logTransfer(line *zerolog.Event, e *Event) {
	for _, data := range e.Data {
		line = line.Stringer("data", data)
	}
	line.Int("device", e.Device).Int("bytes", e.Bytes).Dur("took", e.Busy).Err(e.Err).Msg(e.Kind.String())
}
