package card

import (
	"fmt"
	"regexp"
	"strings"
)

// Real ICCIDs hold letters and fail the Luhn check, so only the shape is checked.
var (
	iccidShape  = regexp.MustCompile(`^[0-9][0-9A-Z]{17,21}$`)
	paddedICCID = regexp.MustCompile(`^[0-9]{19}F$`)
)

// ParseICCID gives the one spelling under which a card is kept: upper case,
// and without the F with which modems pad 19 digits to 20.
func ParseICCID(text string) (string, error) {
	iccid := strings.ToUpper(text)
	if len(iccid) != len(text) || !iccidShape.MatchString(iccid) {
		return "", fmt.Errorf("%.40q is not an ICCID: want 18 to 22 letters and digits, starting with a digit", text)
	}
	if iccid[len(iccid)-1] == 'F' && paddedICCID.MatchString(iccid) {
		return iccid[:19], nil
	}
	return iccid, nil
}
