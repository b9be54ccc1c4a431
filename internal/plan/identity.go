package plan

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
)

// ID is what the recordings of this plan's trials carry. In format 1 it is the plan's digest.
func (p Plan) ID() string {
	if p.StoredID != "" {
		return p.StoredID
	}
	return p.Digest()
}

// Digest is a short hash of all that bears on the runs. It is the same in every format.
func (p Plan) Digest() string { return fmt.Sprintf("%.4x", sha256.Sum256(p.content())) }

// content returns the plan as it began and as format 1 encodes it, without what bears on no run.
func (p Plan) content() []byte {
	p = p.Begun().withoutFound()
	p.Format, p.StoredID, p.Budget, p.BatteryWh = 1, "", 0, 0
	text, _ := json.Marshal(p) // With the budget gone, nothing in it can fail to encode.
	return text
}

// Differences names what keeps two plans from having the same digest.
func (p Plan) Differences(q Plan) []string {
	fields := func(p Plan) map[string]json.RawMessage {
		setup, all := p.Setup, map[string]json.RawMessage{}
		p.Setup = nil
		_ = json.Unmarshal(p.content(), &all) // It was just encoded.
		for key, value := range setup {
			all[key] = json.RawMessage(value)
		}
		return all
	}
	a, b := fields(p), fields(q)
	keys := slices.AppendSeq(slices.Collect(maps.Keys(a)), maps.Keys(b))
	slices.Sort(keys)
	return slices.DeleteFunc(slices.Compact(keys), func(key string) bool { return slices.Equal(a[key], b[key]) })
}
