// Spends its time on one line, in a goroutine.
package main

//go:noinline
func weigh(rounds int) (sum int) {
	for i := 0; i < rounds; i++ { sum = sum*31 ^ i } // the hot line
	return
}

func main() {
	done := make(chan int)
	go func() { done <- weigh(500000000) }()
	println(<-done)
}
