// Package customers gives each Discord account one key. Its table holds ids and counts,
// never a key's value or a Discord token.
package customers

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/feature/dynamodb/attributevalue"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb/types"

	"prices-api/config/limits"
	"prices-api/config/names"
)

// format is the layout of the items that this release writes.
const format = 1

// The kinds of item, by the start of their id.
const (
	accountPrefix = "account#"
	figuresPrefix = "figures#"
	keyCountID    = "keyCount"
)

// Item is what every item begins with.
type Item struct {
	ID     string `dynamodbav:"id"`
	Format int    `dynamodbav:"format"`
}

// An Account is one Discord user's claim to a key.
type Account struct {
	Item
	Version    int    `dynamodbav:"version"`
	Writer     string `dynamodbav:"writer"`     // the request that wrote last
	LeaseUntil int64  `dynamodbav:"leaseUntil"` // until then, that request is changing the key

	KeyID      string `dynamodbav:"keyId"`
	KeyCreated int64  `dynamodbav:"keyCreated"`
	Active     bool   `dynamodbav:"active"` // the key has been attached and enabled

	// Inherited and EarlierDaily are the use of the account's earlier keys.
	Inherited    limits.Spending `dynamodbav:"inherited"`
	EarlierDaily []int           `dynamodbav:"earlierDaily"`
	Replacements limits.Spending `dynamodbav:"replacements"`
	// Handover is saved before the key is deleted, since its usage may go with it.
	Handover *Handover `dynamodbav:"handover,omitempty"`
}

// A Handover is what the next key will inherit.
type Handover struct {
	Spending limits.Spending `dynamodbav:"spending"`
	Daily    []int           `dynamodbav:"daily"`
}

// A Store is the portal's table.
type Store struct {
	db    *dynamodb.Client
	table string
}

// NewStore calls nothing yet.
func NewStore(cfg aws.Config, env names.Env) *Store {
	return &Store{dynamodb.NewFromConfig(cfg), env.PortalTable()}
}

type attributes = map[string]types.AttributeValue

func text(value string) types.AttributeValue { return &types.AttributeValueMemberS{Value: value} }
func number(value int) types.AttributeValue {
	return &types.AttributeValueMemberN{Value: fmt.Sprint(value)}
}

// get leaves into as it is if there is no such item.
func (s *Store) get(ctx context.Context, id string, into any) error {
	out, err := s.db.GetItem(
		ctx,
		&dynamodb.GetItemInput{TableName: &s.table, Key: attributes{"id": text(id)}, ConsistentRead: aws.Bool(true)},
	)
	if err != nil {
		return err
	}
	return decode(out.Item, into)
}

// decode refuses a newer format: writing such an item back would drop the fields that we do not know.
func decode(stored attributes, into any) error {
	var item Item
	if err := attributevalue.UnmarshalMap(stored, &item); err != nil {
		return err
	}
	if item.Format > format {
		return fmt.Errorf("the item %s has format %d, and this release reads up to %d", item.ID, item.Format, format)
	}
	return attributevalue.UnmarshalMap(stored, into)
}

func (s *Store) put(ctx context.Context, item any, input dynamodb.PutItemInput) (err error) {
	input.TableName = &s.table
	if input.Item, err = attributevalue.MarshalMap(item); err != nil {
		return err
	}
	_, err = s.db.PutItem(ctx, &input)
	return err
}

// Account returns a user's account, which is blank if they have none yet.
func (s *Store) Account(ctx context.Context, discordID string) (*Account, error) {
	account := &Account{Item: Item{accountPrefix + discordID, format}}
	return account, s.get(ctx, account.ID, account)
}

// save writes the account unless someone else has since it was at version loaded. Our own earlier
// writes do not count, even those whose reply was lost.
func (s *Store) save(ctx context.Context, account *Account, loaded int) error {
	account.Version++
	err := s.put(ctx, account, dynamodb.PutItemInput{
		ConditionExpression: aws.String(
			"attribute_not_exists(id) OR #version = :loaded OR (#writer = :writer AND #version <= :version)",
		),
		ExpressionAttributeNames: map[string]string{"#version": "version", "#writer": "writer"},
		ExpressionAttributeValues: attributes{
			":loaded":  number(loaded),
			":writer":  text(account.Writer),
			":version": number(account.Version),
		},
	})
	if _, lost := errors.AsType[*types.ConditionalCheckFailedException](err); lost {
		return ErrBusy
	}
	return err
}

// KeyIDs returns the id of every key that an account claims.
func (s *Store) KeyIDs(ctx context.Context) (map[string]bool, error) {
	ids := map[string]bool{}
	for pages := dynamodb.NewScanPaginator(s.db, &dynamodb.ScanInput{TableName: &s.table, ConsistentRead: aws.Bool(true)}); pages.HasMorePages(); {
		page, err := pages.NextPage(ctx)
		if err != nil {
			return nil, err
		}
		for _, item := range page.Items {
			var account Account
			if err := decode(item, &account); err != nil {
				return nil, err
			}
			if strings.HasPrefix(account.ID, accountPrefix) {
				ids[account.KeyID] = true
			}
		}
	}
	return ids, nil
}

// A keyCount estimates how many keys the AWS account holds. The portal may not list them.
type keyCount struct {
	Item
	Keys int `dynamodbav:"total"`
}

// SetKeyCount corrects the estimate.
func (s *Store) SetKeyCount(ctx context.Context, keys int) error {
	return s.put(ctx, keyCount{Item{keyCountID, format}, keys}, dynamodb.PutItemInput{})
}

func (s *Store) keyCount(ctx context.Context) (int, error) {
	var count keyCount
	err := s.get(ctx, keyCountID, &count)
	return count.Keys, err
}

func (s *Store) countKey(ctx context.Context) error {
	_, err := s.db.UpdateItem(ctx, &dynamodb.UpdateItemInput{
		TableName:        &s.table,
		Key:              attributes{"id": text(keyCountID)},
		UpdateExpression: aws.String("ADD #total :one"),
		ExpressionAttributeNames: map[string]string{
			"#total": "total",
		},
		ExpressionAttributeValues: attributes{":one": number(1)},
	})
	return err
}
