package stamp

import (
	"fmt"
	"regexp"
	"strings"
	"time"
)

// zoneHours gives the lead over UTC of the zones that have a well-known name.
var zoneHours = map[string]float64{
	"UTC": 0, "GMT": 0, "WET": 0, "WEST": 1, "CET": 1, "CEST": 2, "MET": 1, "MEST": 2, "EET": 2, "EEST": 3, "MSK": 3,
	"WAT": 1, "CAT": 2, "SAST": 2, "EAT": 3, "IDT": 3, "PKT": 5, "WIB": 7, "WITA": 8, "WIT": 9, "HKT": 8, "SGT": 8,
	"JST": 9, "KST": 9, "AWST": 8, "ACST": 9.5, "ACDT": 10.5, "AEST": 10, "AEDT": 11, "NZST": 12, "NZDT": 13,
	"NST": -3.5, "NDT": -2.5, "ADT": -3, "EST": -5, "EDT": -4, "MST": -7, "MDT": -6, "PDT": -7, "AKST": -9, "AKDT": -8,
	"HST": -10, "HDT": -9, "BST": 1, "SST": -11,
	"MEZ": 1, "MESZ": 2, "TRT": 3, "NPT": 5.75, "ICT": 7, "MYT": 8, "PHT": 8, "ART": -3, "BRT": -3, "COT": -5,
	"AST": -4, "CST": -6, "CDT": -5, "PST": -8, "IST": 5.5,
}

// doubtfulZones are the names that several zones share.
var doubtfulZones = []string{"AST", "CST", "CDT", "PST", "IST"}

// namedZone passes over a zone's name in capitals, or a place such as Europe/Berlin, and gives s that zone.
func (c *cursor) namedZone(s *Stamp) {
	next := *c
	next.skip(" [(")
	start := next.at
	for next.at < len(c.text) && (c.text[next.at]|0x20)-'a' < 26 {
		next.at++
	}
	name := c.text[start:next.at]
	if hours, ok := zoneHours[string(name)]; ok {
		s.East, s.Zoned, *c = time.Duration(hours*float64(time.Hour)), true, next
		for _, doubtful := range doubtfulZones {
			if doubtful == string(name) {
				s.Zone = doubtful
			}
		}
	} else if len(name) > 0 && next.skip("/") {
		if place := placePattern.Find(c.text[start:]); place != nil {
			s.Zone, c.at = string(place), start+len(place)
		}
	}
}

var (
	placePattern = regexp.MustCompile(`^(?:Africa|America|Asia|Atlantic|Australia|Europe|Indian|Pacific)/[\w/-]+`)
	zoneWord     = regexp.MustCompile(`[A-Za-z]+/[\w/-]+|(?i:utc|gmt) ?[-+]\d[\d:]*|[A-Za-z]+`)
)

// InZoneOf gives a stamp that has no zone the one that a heading names, as "Time (UTC)" does.
func (s Stamp) InZoneOf(heading string) Stamp {
	for _, word := range zoneWord.FindAllString(heading, -1) {
		if !s.Zoned && s.Zone == "" {
			(&cursor{text: []byte(word)}).zone(&s)
		}
	}
	return s
}

// Settled returns s with the true lead over UTC of its [Stamp.Zone]. A name that several zones share is taken to be
// that of local, if local has it.
func (s Stamp) Settled(local *time.Location) (Stamp, error) {
	if s.Zone == "" {
		return s, nil
	}
	at := time.Now()
	if s.Dated {
		at = time.Unix(0, int64(s.Clock)).UTC()
	}
	isPlace := strings.Contains(s.Zone, "/")
	if isPlace {
		var err error
		if local, err = time.LoadLocation(s.Zone); err != nil {
			return s, err
		}
	}
	at = time.Date(at.Year(), at.Month(), at.Day(), at.Hour(), at.Minute(), 0, 0, local)
	name, seconds := at.Zone()
	if !isPlace && name != s.Zone {
		return s, fmt.Errorf("several zones are called %s; set TZ to the place, as in TZ=America/Chicago", s.Zone)
	}
	s.East, s.Zoned, s.Zone = time.Duration(seconds)*time.Second, true, ""
	return s, nil
}

// zone passes over the zone after a time of day, if there is one, and gives it to s.
func (c *cursor) zone(s *Stamp) {
	isUTC := c.word("z") || c.word("utc") || c.word("gmt")
	s.Zoned = isUTC
	next := *c
	next.skip(" ")
	sign := time.Duration(1)
	if next.skip("-") {
		sign = -1
	} else if !next.skip("+") {
		if !isUTC {
			c.namedZone(s)
		}
		return
	}
	hours, digits := next.number(2)
	next.skip(":")
	minutes, _ := next.number(2)
	if (digits == 2 || digits == 1 && isUTC) && hours <= 14 {
		s.East, s.Zoned, *c = sign*(hours*time.Hour+minutes*time.Minute), true, next
	}
}
