package cloud

import (
	"context"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/secretsmanager"
)

// AddSecret makes a secret that lasts until Close. Call it before any request.
func (c *Cloud) AddSecret(ctx context.Context, name, value string) error {
	client := secretsmanager.NewFromConfig(c.Config(c.emulator.URL, "cloudformation"))
	_, err := client.CreateSecret(ctx, &secretsmanager.CreateSecretInput{Name: &name, SecretString: &value})
	if err != nil {
		return err
	}
	c.secrets[name] = value
	c.undo = append(c.undo, func() error {
		input := &secretsmanager.DeleteSecretInput{SecretId: &name, ForceDeleteWithoutRecovery: aws.Bool(true)}
		_, err := client.DeleteSecret(ctx, input)
		return err
	})
	return nil
}
