package boardfile

import (
	"fmt"
	"io"

	"github.com/pelletier/go-toml/v2"
)

// Write writes the text that [Parse] reads. It writes nothing if Parse would refuse that.
func (p Profile) Write(w io.Writer) error {
	text, err := toml.Marshal(p)
	if err == nil {
		_, err = Parse(text)
	}
	if err != nil {
		return fmt.Errorf("the board cannot be simulated: %w", err)
	}
	_, err = w.Write(text)
	return err
}
