package main

func Example() {
	main()
	// Output: [4 8 12] <nil>
}
