// Package monitor serves the running figures of a service to Prometheus, and keeps its recordings in a
// folder of limited size. Give [Run] a [Follower], which makes the events.
package monitor
