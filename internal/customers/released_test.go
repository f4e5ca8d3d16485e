package customers

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/feature/dynamodb/attributevalue"

	"prices-api/internal/fixture"
)

func TestTheReleasedItemsOpenWhole(t *testing.T) {
	var items []json.RawMessage
	fixture.Must(t, json.Unmarshal([]byte(fixture.Read(t, filepath.Join(fixture.Released(t), "items.json"))), &items))
	fixture.Equal(t, "items", len(items), 10)
	for _, item := range items {
		stored, err := attributevalue.UnmarshalMapJSON(item)
		fixture.Must(t, err)
		var was, now map[string]any
		fixture.Must(t, attributevalue.UnmarshalMap(stored, &was))
		var opened any = &keyCount{}
		if id := was["id"].(string); strings.HasPrefix(id, accountPrefix) {
			opened = &Account{}
		} else if strings.HasPrefix(id, figuresPrefix) {
			opened = &figures{}
		}
		fixture.Must(t, decode(stored, opened))
		written, err := attributevalue.MarshalMap(opened)
		fixture.Must(t, err)
		fixture.Must(t, attributevalue.UnmarshalMap(written, &now))
		for field, value := range was {
			fixture.Equal(t, fmt.Sprint(was["id"], " ", field), now[field], value)
		}
	}
}
