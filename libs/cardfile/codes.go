package cardfile

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/simpoll/simpoll/libs/card"
)

const (
	// spreadsheetDigits is how many digits of a number a spreadsheet keeps.
	spreadsheetDigits = 15
	shortestICCID     = 18
	roundingCure      = "export the file again from its source, and import it unopened or format the column as Text before filling it"
)

var (
	// In an ICCID, 8986…E19 is no exponent, so a decimal mark or a sign is needed.
	scientific = regexp.MustCompile(`^(\d)(?:[.,](\d+)[eE]\+?|[eE]\+)(\d+)$`)
	// numberFormat is a whole number with thousands separators or empty decimals.
	numberFormat = regexp.MustCompile(`^(\d+|\d{1,3}(?:[.,]\d{3}){2,})(?:[.,]00?)?$`)
	noMarks      = strings.NewReplacer(",", "", ".", "")
)

// withoutExponent spells out a number in scientific notation that has lost no digit.
func withoutExponent(cell string) string {
	if match := scientific.FindStringSubmatch(cell); match != nil {
		if exponent, _ := strconv.Atoi(match[3]); exponent == len(match[2]) && exponent < spreadsheetDigits {
			return match[1] + match[2]
		}
	}
	return cell
}

// explainRounding gives the real cause of err, if the cell is a rounded number.
func explainRounding(cell string, err error) error {
	if !scientific.MatchString(cell) {
		return err
	}
	return rounded(cell)
}

func rounded(cell string) error {
	return fmt.Errorf("a spreadsheet has rounded %.40q as a number, and its last digits are lost: %s", cell, roundingCure)
}

// looksRounded reports whether a long number has only zeros after the digits that a spreadsheet keeps.
func looksRounded(cell string) bool {
	return len(cell) >= shortestICCID && allDigits(cell) && len(strings.TrimRight(cell, "0")) <= spreadsheetDigits
}

func parseICCID(cell string, n notation) (string, error) {
	// excelize does not say which cells are numeric, and shows such a number in full.
	if n.roundedNumbers[cell] {
		return "", rounded(cell)
	}
	iccid, err := card.ParseICCID(strings.ReplaceAll(cell, " ", ""))
	if err != nil {
		return "", explainRounding(cell, err)
	}
	return iccid, nil
}

func parseMSISDN(cell string, _ notation) (string, error) {
	const maxDigits = 20
	msisdn := strings.ReplaceAll(cell, " ", "")
	if !allDigits(msisdn) {
		if match := numberFormat.FindStringSubmatch(withoutExponent(msisdn)); match != nil {
			msisdn = noMarks.Replace(match[1])
		}
	}
	if digits := strings.TrimPrefix(msisdn, "+"); !allDigits(digits) || len(digits) > maxDigits {
		return "", explainRounding(cell, fmt.Errorf("%.40q is not a number of up to %d digits with an optional +", cell, maxDigits))
	}
	return msisdn, nil
}

// statusWords leaves out words on which carriers disagree, such as "deactivated".
var statusWords = map[string]card.Status{
	"testready": card.StatusTestReady, "可测试": card.StatusTestReady, "测试期": card.StatusTestReady, "待激活": card.StatusTestReady,
	"库存":        card.StatusInventory,
	"activated": card.StatusActive, "已激活": card.StatusActive, "正常": card.StatusActive, "正使用": card.StatusActive, "在用": card.StatusActive,
	"停机": card.StatusSuspended, "已停机": card.StatusSuspended, "单向停机": card.StatusSuspended, "已停用": card.StatusSuspended,
	"销户": card.StatusTerminated, "已销户": card.StatusTerminated, "预销户": card.StatusTerminated, "销号": card.StatusTerminated,
}

func parseStatus(cell string, _ notation) (card.Status, error) {
	word := strings.TrimPrefix(headerKey(cell), "cardstatus")
	if status, ok := statusWords[word]; ok {
		return status, nil
	}
	return card.ParseStatus(fmt.Sprintf("%.40s", word))
}

func parseYesNo(cell string, _ notation) (bool, error) {
	switch strings.ToLower(cell) {
	case "true", "yes", "y", "1", "是", "已实名":
		return true, nil
	case "false", "no", "n", "0", "否", "未实名":
		return false, nil
	default:
		return false, fmt.Errorf("%.40q is neither true nor false", cell)
	}
}
