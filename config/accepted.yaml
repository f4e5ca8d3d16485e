# Harm that is meant, as `id: reason`. The impact report gives each id, and the reason is required.
# Remove a line once its change has reached every environment, or it would accept the same harm again.
#
# production:route-removed:GET/v1/old: announced in March, and unused since June
