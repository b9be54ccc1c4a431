package governor_test

import (
	"fmt"
	"log"

	"leadfoot/governor"
)

func ExampleParse() {
	spec, err := governor.Parse("cap:60%,sweep")
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(spec.Name())
	// Output: cap
}
