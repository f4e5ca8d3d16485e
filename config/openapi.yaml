# The only list of routes. Replace it with your backend's own document.
# An operation needs a key unless it says `security: []`; `internalToken` makes it internal.
openapi: 3.0.3
info:
  title: Prices API
  version: 1.0.0
  description: Current and past prices of assets.

paths:
  /v1/assets:
    get:
      operationId: listAssets
      summary: List assets
      parameters:
        - {name: type, in: query, schema: {type: string, enum: [crypto, stablecoin]}}
        - {name: search, in: query, description: Part of a symbol or name, schema: {type: string}}
        - {name: sort, in: query, schema: {type: string, enum: [symbol, price, volume], default: symbol}}
        - {name: order, in: query, schema: {type: string, enum: [asc, desc], default: asc}}
        - {name: cursor, in: query, description: The previous page's next_cursor, schema: {type: string}}
        - {name: limit, in: query, schema: {type: integer, minimum: 1, maximum: 100, default: 50}}
      responses:
        "200": {$ref: "#/components/responses/Data"}
        "400": {$ref: "#/components/responses/Error"}

  /v1/assets/{asset_identifier}:
    parameters:
      - $ref: "#/components/parameters/Asset"
    get:
      operationId: getAsset
      summary: Describe an asset
      responses:
        "200": {$ref: "#/components/responses/Data"}
        "404": {$ref: "#/components/responses/Error"}

  /v1/assets/{asset_identifier}/price:
    parameters:
      - $ref: "#/components/parameters/Asset"
    get:
      operationId: getPrice
      summary: An asset's current price
      parameters:
        - {name: min_volume_usd, in: query, description: Ignore markets that trade less in a day, schema: {type: number, minimum: 0}}
      responses:
        "200": {$ref: "#/components/responses/Data"}
        "400": {$ref: "#/components/responses/Error"}
        "404": {$ref: "#/components/responses/Error"}

  /v1/assets/{asset_identifier}/ohlcv:
    parameters:
      - $ref: "#/components/parameters/Asset"
    get:
      operationId: getCandles
      summary: An asset's price candles
      parameters:
        - {name: timeframe, in: query, description: How far back from end, schema: {type: string, enum: [1d, 7d, 30d], default: 30d}}
        - {name: granularity, in: query, schema: {type: string, enum: [1d, 1w], default: 1d}}
        - {name: start, in: query, schema: {type: string, format: date}}
        - {name: end, in: query, schema: {type: string, format: date}}
        - {name: base_currency, in: query, description: USD or an asset's symbol, schema: {type: string, default: USD}}
      responses:
        "200": {$ref: "#/components/responses/Data"}
        "400": {$ref: "#/components/responses/Error"}
        "404": {$ref: "#/components/responses/Error"}

  /v1/oracles/{asset_identifier}:
    parameters:
      - $ref: "#/components/parameters/Asset"
    get:
      operationId: getOraclePrices
      summary: What oracles report for an asset
      responses:
        "200": {$ref: "#/components/responses/Data"}
        "404": {$ref: "#/components/responses/Error"}

  /v1/backfill/status:
    get:
      operationId: getBackfillStatus
      summary: How much history is loaded
      responses:
        "200": {$ref: "#/components/responses/Data"}

  /v1/prices/batch:
    post:
      operationId: getPrices
      summary: The current prices of several assets
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [assets]
              properties:
                assets: {type: array, minItems: 1, maxItems: 100, items: {type: string}}
            example: {assets: [BTC, ETH]}
      responses:
        "200": {$ref: "#/components/responses/Data"}
        "400": {$ref: "#/components/responses/Error"}

  /internal/snapshot:
    get:
      operationId: getSnapshot
      summary: Everything at once, for our own services
      security:
        - internalToken: []
      responses:
        "200": {$ref: "#/components/responses/Data"}

components:
  securitySchemes:
    internalToken: {type: apiKey, in: header, name: x-internal-token}
  parameters:
    Asset: {name: asset_identifier, in: path, required: true, description: The asset's symbol, schema: {type: string}, example: BTC}
  responses:
    Data:
      description: The result
      content:
        application/json:
          schema:
            type: object
            required: [data]
            properties:
              data: {}
              next_cursor: {type: string, description: Present when there is another page}
              sample: {type: boolean, description: True when the figures are made up}
    Error:
      description: What was wrong with the request
      content:
        application/json:
          schema:
            type: object
            required: [code, message]
            properties:
              code: {type: string}
              message: {type: string}
