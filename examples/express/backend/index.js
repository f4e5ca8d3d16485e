const compression = require("compression");
const cors = require("cors");
const express = require("express");
const serverless = require("serverless-http");

const app = express();
app.use(cors({ origin: true }), compression());

app.get("/v1/forecasts/:city", (request, reply) => {
  const hours = Array.from({ length: 48 }, (_, hour) => ({ hour, celsius: 12 + (hour % 24) / 2 }));
  reply.json({ city: request.params.city, hours });
});

app.get("/v1/radar", (request, reply) => reply.sendFile("radar.png", { root: __dirname }));

exports.handler = serverless(app, { binary: ["image/*"] });
