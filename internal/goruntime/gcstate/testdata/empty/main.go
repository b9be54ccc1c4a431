// Empty is the runtime and nothing else.
package main

func main() {}
