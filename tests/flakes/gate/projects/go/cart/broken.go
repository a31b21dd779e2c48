//go:build broken

package cart

var total int = "none"
