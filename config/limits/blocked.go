package limits

import "net/http"

// CodeAddressBlocked is a code that callers can rely on.
const CodeAddressBlocked = "address_blocked"

// AddressBlocked is the firewall's reply to an address that is on hold.
var AddressBlocked = Refusal{
	Code:    CodeAddressBlocked,
	Status:  http.StatusForbidden,
	Message: "This address is blocked for now.",
}
