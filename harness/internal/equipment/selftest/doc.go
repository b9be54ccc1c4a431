// Package selftest measures a program whose load is known, and checks what each layer of
// Leadfoot says of it against the layer beside it. Call [Run].
//
// It first gathers evidence in ordinary runs. The checks are then plain functions of that evidence.
package selftest
