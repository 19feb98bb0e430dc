package shuffle

import "slices"

// route returns the wanted vectors, which it makes from the sources with shuffle. That is given
// tables of two sources. A transpose of n vectors takes n·log n of them.
func route[V any](sources []V, wanted []Table, shuffle func(a, b V, t Table) V) []V {
	results := make([]V, len(wanted))
	for _, f := range families(wanted) {
		own := make([]V, len(f.sources))
		for i, source := range f.sources {
			own[i] = sources[source]
		}
		p := planFor(f.tables)
		if p.halves != nil {
			own = slices.Concat(own, route(own, p.halves, shuffle))
		}
		for i, s := range p.steps {
			if results[f.members[i]] = own[s.a]; !s.table.keepsFirst() {
				results[f.members[i]] = shuffle(own[s.a], own[s.b], s.table)
			}
		}
	}
	return results
}

// totalCost is that of the shuffles that route would ask for.
func totalCost(wanted []Table) (cost int) {
	for _, f := range families(wanted) {
		cost += planFor(f.tables).cost
	}
	return cost
}

// A family is the wanted vectors that draw on the same sources. Its tables number those from zero,
// so that families which differ only in their sources share a plan.
type family struct {
	sources, members []int
	tables           []Table
}

func families(wanted []Table) (all []*family) {
	for member, t := range wanted {
		sources := t.sources()
		i := slices.IndexFunc(all, func(f *family) bool { return slices.Equal(f.sources, sources) })
		if i < 0 {
			i, all = len(all), append(all, &family{sources: sources})
		}
		own := slices.Clone(t)
		for lane, from := range t {
			if from != Any {
				own[lane] = slices.Index(sources, from/len(t))*len(t) + from%len(t)
			}
		}
		all[i].members, all[i].tables = append(all[i].members, member), append(all[i].tables, own)
	}
	return all
}

func (t Table) sources() (sources []int) {
	for _, from := range t {
		if from != Any {
			sources = append(sources, from/len(t))
		}
	}
	slices.Sort(sources)
	return slices.Compact(sources)
}

func (t Table) keepsFirst() bool {
	_, ok := t.fit(Form{Kind: Copy})
	return ok
}

func blank(n int) Table { return slices.Repeat(Table{Any}, n) }
