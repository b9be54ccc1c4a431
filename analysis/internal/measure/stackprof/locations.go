package stackprof

import "leadfoot/recording"

// locations holds the frames of each location of a recording, by its ID.
type locations map[uint32][]recording.Frame

func loadLocations(f *recording.File) (locations, error) {
	all := locations{}
	for l, err := range recording.Events[recording.Location](f) {
		if err != nil {
			return nil, err
		}
		if len(l.Frames) > 0 {
			all[l.ID] = l.Frames
		}
	}
	return all, nil
}

// frames gives a name even to a location that a damaged recording has lost.
func (l locations) frames(id uint32) []recording.Frame {
	if frames, ok := l[id]; ok {
		return frames
	}
	return []recording.Frame{{Function: "[unknown]"}}
}
