package trace

import "time"

// An event is a record with all that belongs to it. A trace has hundreds of thousands, so
// it points into a copy of the page rather than unpacking that.
type event struct {
	*record
	*detail
	page      *page
	at        time.Duration // of its report
	usesStart uint16
}

// plain is shared by the records without a detail. Their times are in the record.
var plain = &detail{together: 1}

func (pg *page) appendEvents(events []*event) []*event {
	all, usesStart := make([]event, len(pg.records)), uint16(0)
	for i := range pg.records {
		rec, e := &pg.records[i], &all[i]
		if *e = (event{rec, plain, pg, rec.end, usesStart}); rec.detailAt > 0 {
			e.detail = &pg.details[rec.detailAt-1]
			e.at = e.reported
		}
		events, usesStart = append(events, e), rec.usesEnd
	}
	return events
}

func (e *event) name() string { return e.page.names[e.nameAt] }

func (e *event) uses() []use { return e.page.uses[e.usesStart:e.usesEnd] }

// part takes the place that one of e's uses has.
func (e *event) part(place uint16) part {
	if place == 0 {
		return part{}
	}
	return e.page.parts[place-1]
}
