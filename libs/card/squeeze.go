package card

// Squeezed text starts with one of these, as no ICCID or MSISDN does.
const (
	evenDigits byte = iota
	oddDigits
)

const hexDigits = "0123456789ABCDEF"

// Squeeze halves an ICCID or MSISDN that is all hexadecimal digits, and leaves
// any other as it is. Redis then fits a key in its smallest allocation.
func Squeeze(text string) string {
	if text == "" {
		return ""
	}
	out := append(make([]byte, 0, 16), byte(len(text)%2))
	for i := range len(text) {
		digit := text[i]
		switch {
		case '0' <= digit && digit <= '9':
			digit -= '0'
		case 'A' <= digit && digit <= 'F':
			digit -= 'A' - 10
		default:
			return text
		}
		if i%2 == 0 {
			out = append(out, digit<<4)
		} else {
			out[len(out)-1] |= digit
		}
	}
	return string(out)
}

// Unsqueeze is the inverse of Squeeze.
func Unsqueeze(squeezed string) string {
	if len(squeezed) < 2 || squeezed[0] != evenDigits && squeezed[0] != oddDigits {
		return squeezed
	}
	out := make([]byte, 0, 32)
	for _, pair := range []byte(squeezed[1:]) {
		out = append(out, hexDigits[pair>>4], hexDigits[pair&0xf])
	}
	return string(out[:len(out)-int(squeezed[0])])
}
