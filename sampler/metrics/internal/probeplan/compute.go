package probeplan

// Compute applies an operator to constants, as a snippet would. Dividing by zero
// gives zero and leaves the dividend as the remainder, and a shift takes its
// count modulo 64.
func Compute(operator string, operands ...int64) int64 {
	if len(operands) == 1 {
		return unary[operator](operands[0])
	}
	return binary[operator](operands[0], operands[1])
}

func truth(b bool) int64 {
	if b {
		return 1
	}
	return 0
}

var unary = map[string]func(int64) int64{
	"-":      func(a int64) int64 { return -a },
	"!":      func(a int64) int64 { return truth(a == 0) },
	"int8":   func(a int64) int64 { return int64(int8(a)) },
	"int16":  func(a int64) int64 { return int64(int16(a)) },
	"int32":  func(a int64) int64 { return int64(int32(a)) },
	"uint8":  func(a int64) int64 { return int64(uint8(a)) },
	"uint16": func(a int64) int64 { return int64(uint16(a)) },
	"uint32": func(a int64) int64 { return int64(uint32(a)) },
}

func quotient(a, b int64) int64 {
	if b == 0 {
		return 0
	}
	return a / b
}

var binary = map[string]func(a, b int64) int64{
	"+":  func(a, b int64) int64 { return a + b },
	"-":  func(a, b int64) int64 { return a - b },
	"*":  func(a, b int64) int64 { return a * b },
	"/":  quotient,
	"%":  func(a, b int64) int64 { return a - quotient(a, b)*b },
	"&":  func(a, b int64) int64 { return a & b },
	"|":  func(a, b int64) int64 { return a | b },
	"^":  func(a, b int64) int64 { return a ^ b },
	"<<": func(a, b int64) int64 { return a << (b & 63) },
	">>": func(a, b int64) int64 { return a >> (b & 63) },
	"==": func(a, b int64) int64 { return truth(a == b) },
	"!=": func(a, b int64) int64 { return truth(a != b) },
	"<":  func(a, b int64) int64 { return truth(a < b) },
	"<=": func(a, b int64) int64 { return truth(a <= b) },
	">":  func(a, b int64) int64 { return truth(a > b) },
	">=": func(a, b int64) int64 { return truth(a >= b) },
	"&&": func(a, b int64) int64 { return truth(a != 0 && b != 0) },
	"||": func(a, b int64) int64 { return truth(a != 0 || b != 0) },
}
