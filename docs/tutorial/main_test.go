package main

func Example() {
	main()
	// Output: 3.1415926536
}
