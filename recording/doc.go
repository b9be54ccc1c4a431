// Package recording defines what Leadfoot observes and the append-only .lfr
// file that holds it.
//
// Observers write [Event] values to a [Sink], usually a [Writer]. Analysis
// opens the result as a [File] and reads one kind of event at a time with
// [Events], so that a pass over cycles never decodes power samples. Events of
// one kind come back in the order in which they were written. There is no
// order between kinds other than their time stamps.
//
// docs/formats.md describes the bytes.
package recording
