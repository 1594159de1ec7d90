package vetted

import "fmt"

func Show() { fmt.Printf("%d\n", "one") }
