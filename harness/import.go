package harness

import (
	"context"

	"leadfoot/harness/internal/importer"
)

type (
	// ImportOptions names the files to import, and says how to read them.
	ImportOptions = importer.ImportOptions
	// A PowerTable says how to read a meter's file.
	PowerTable = importer.PowerTable
	// A Column is one column of such a file.
	Column = importer.Column
	// Imported says what an import found.
	Imported = importer.Imported
)

// Import makes a recording from logs that were written elsewhere.
func Import(ctx context.Context, o ImportOptions) (*Imported, error) { return importer.Import(ctx, o) }
