# Families, models, prices and tiers. A vendor is a row here, not a class.
dated: "2026-12-25"

# transport: openai unless given. item: the 1Password item. parallel: requests that it serves at once.
# default: the model that stands in when another family is not provisioned; a family without one never does.
# probe: the model that a live check tries, where that is not the cheapest one listed.
# irreplaceable: chosen for where the brief goes or who pays, so no other family stands in for it. Nor for a local one.
# resells: its models are other makers', and take their facts from the maker's row.
# url_variable: the vendor's own variable for its address.
# header_variables: headers that it is sent, each from a variable. openrouter_name: its models' prefix there.
# default_effort: how hard its models are taken to reason when they are sent no level, where that is not medium.
# usual_port: its address is a guess, so whatever answers there must first show that it is a model server.
# cloud: where it forwards a model whose tag is or ends in "cloud".
# beyond_subscription: words in the ids of models that a subscription may bill for.
# temperature: the highest that it takes. Claude, Kimi and GPT-6 refuse any, and DeepSeek ignores it as it reasons.
# catalogue: its name in the public catalogue that a refresh reads.
# place: the variables that say where a cloud is. names: its own ids for our aliases.
# wires: by how a model's id starts, a protocol other than the family's.
# quirks: where it differs from its transport's row in model/transports.py.
# core: always looked for. The others stand in only when the environment names a key for them.
families:
  anthropic:
    {label: Anthropic, transport: anthropic, url: "https://api.anthropic.com", variable: ANTHROPIC_API_KEY,
     url_variable: ANTHROPIC_BASE_URL, item: Anthropic API Key, default: claude-sonnet-5-6, core: true,
     efforts: [low, medium, high, max], image_bytes: 5242880, openrouter_name: anthropic,
     catalogue: anthropic, header_variables: {anthropic-workspace-id: ANTHROPIC_WORKSPACE_ID}}
  codex:
    {label: Codex, transport: codex, url: "https://chatgpt.com", command: COUNCIL_CODEX_COMMAND, program: codex,
     default: gpt-6.2-sol, probe: gpt-6.2-sol, core: true, efforts: [low, medium, high, xhigh],
     gateway_name: openai, openrouter_name: openai}
  openai:
    {label: OpenAI, url: "https://api.openai.com/v1", variable: OPENAI_API_KEY, url_variable: OPENAI_BASE_URL,
     item: OpenAI API Key, quirks: &completion {token_parameter: max_completion_tokens},
     efforts: [low, medium, high, xhigh], resells: true, irreplaceable: true, catalogue: openai, names: {gpt: gpt-6.2-sol}}
  moonshot:
    {label: Moonshot, url: "https://api.moonshot.ai/v1", variable: MOONSHOT_API_KEY, item: Moonshot API Key,
     default: kimi-k3.1-pro, core: true, quirks: *completion, efforts: [low, high, max],
     openrouter_name: moonshotai, catalogue: moonshot}
  zai:
    {label: Z.ai, url: "https://api.z.ai/api/paas/v4", variable: ZAI_API_KEY, item: Z.ai API Key,
     default: glm-5.4, core: true, efforts: [low, high, max], openrouter_name: z-ai, temperature: 1, catalogue: zai}
  xai:
    {label: xAI, url: "https://api.x.ai/v1", variable: XAI_API_KEY, item: xAI API Key, default: grok-4.7, core: true,
     quirks: *completion, efforts: [low, medium, high, xhigh],
     image_types: [image/png, image/jpeg], openrouter_name: x-ai, temperature: 2, catalogue: xai}
  deepseek:
    {label: DeepSeek, url: "https://api.deepseek.com", variable: DEEPSEEK_API_KEY, item: DeepSeek API Key,
     default: deepseek-v4-pro, efforts: [low, high, max], openrouter_name: deepseek, catalogue: deepseek}
  gemini:
    {label: Gemini, url: "https://generativelanguage.googleapis.com/v1beta/openai", variable: GEMINI_API_KEY,
     item: Gemini API Key, default: gemini-4-hydrogen, efforts: [low, medium, high], gateway_name: google,
     openrouter_name: google, temperature: 2, catalogue: gemini}
  groq:
    {label: Groq, url: "https://api.groq.com/openai/v1", variable: GROQ_API_KEY, item: Groq API Key,
     default: openai/gpt-oss-120b, quirks: *completion, efforts: [low, medium, high],
     temperature: 2, catalogue: groq}
  mistral:  # answers 422 to any field that it does not know
    {label: Mistral, url: "https://api.mistral.ai/v1", variable: MISTRAL_API_KEY, item: Mistral API Key,
     default: mistral-large-latest, quirks: {stream_usage: false}, temperature: 1.5, catalogue: mistral}
  openrouter:
    {label: OpenRouter, url: "https://openrouter.ai/api/v1", variable: OPENROUTER_API_KEY, item: OpenRouter API Key,
     quirks: {nested_effort: true, sticky: true}, efforts: [low, medium, high], resells: true,
     probe: anthropic/claude-haiku-5.5, any_model_takes_effort: true, passes_cache_marks: true, temperature: 2}
  nvidia:
    {label: NVIDIA, url: "https://integrate.api.nvidia.com/v1", variable: NVIDIA_API_KEY, item: NVIDIA API Key,
     temperature: 1}
  opencode:
    {label: OpenCode Zen, url: "https://opencode.ai/zen/v1", variable: OPENCODE_API_KEY, item: OpenCode API Key,
     resells: true, irreplaceable: true, default_effort: medium, temperature: 1,
     names: {sonnet: claude-sonnet-5, opus: claude-opus-5, kimi: kimi-k3, glm: glm-5.2, deepseek: deepseek-v4-pro},
     wires: {claude|qwen: anthropic, gpt|grok|muse: OpenAI's Responses API, gemini: Google's own API}}
  bedrock:
    {label: Bedrock, transport: bedrock, url: "https://bedrock-runtime.{region}.amazonaws.com",
     place: {region: AWS_REGION}, variable: AWS_BEARER_TOKEN_BEDROCK, url_variable: ANTHROPIC_BEDROCK_BASE_URL,
     item: Bedrock API Key, efforts: [low, medium, high, max], image_bytes: 5242880, resells: true, irreplaceable: true,
     names: {sonnet: global.anthropic.claude-sonnet-5-5, opus: global.anthropic.claude-opus-5-5,
             haiku: global.anthropic.claude-haiku-5-5}}
  vertex:
    {label: Vertex AI, transport: vertex, url: "https://{region}-aiplatform.googleapis.com/v1",
     place: {region: CLOUD_ML_REGION, project: ANTHROPIC_VERTEX_PROJECT_ID}, url_variable: ANTHROPIC_VERTEX_BASE_URL,
     efforts: [low, medium, high, max], image_bytes: 5242880, resells: true, irreplaceable: true,
     names: &claude {sonnet: claude-sonnet-5-5, opus: claude-opus-5-5, haiku: claude-haiku-5-5}}
  foundry:
    {label: Foundry, transport: foundry, url: "https://{resource}.services.ai.azure.com/anthropic",
     place: {resource: ANTHROPIC_FOUNDRY_RESOURCE}, variable: ANTHROPIC_FOUNDRY_API_KEY,
     url_variable: ANTHROPIC_FOUNDRY_BASE_URL, item: Foundry API Key, efforts: [low, medium, high, max],
     image_bytes: 5242880, resells: true, irreplaceable: true, names: *claude}
  claude-cli:
    {label: Claude Code, transport: claude-cli, url: "https://api.anthropic.com", command: COUNCIL_CLAUDE_COMMAND,
     program: claude, efforts: [low, medium, high, max], image_bytes: 5242880, resells: true,
     probe: haiku, irreplaceable: true, beyond_subscription: fable|best}
  copilot:  # billed by the token, in credits that are worth the maker's price
    {label: Copilot, transport: copilot, url: "https://api.githubcopilot.com", command: COUNCIL_COPILOT_COMMAND,
     program: copilot, variable: COPILOT_GITHUB_TOKEN, item: Copilot Token, efforts: [low, medium, high],
     resells: true, irreplaceable: true,
     names: {sonnet: claude-sonnet-5.5, opus: claude-opus-5.5, haiku: claude-haiku-5.5, gpt: gpt-6.2-sol,
             gemini: gemini-4-hydrogen, grok: grok-4.7}}
  local: {label: The embedded engine, transport: embedded, local: true, parallel: 1}
  ollama:
    {label: Ollama, transport: ollama, url: "http://localhost:11434", local: true, parallel: 1, usual_port: true,
     cloud: ollama.com}
  lmstudio: {label: LM Studio, url: "http://127.0.0.1:1234/v1", local: true, variable: LMSTUDIO_API_KEY, usual_port: true}
  vllm: {label: vLLM, url: "http://localhost:8000/v1", local: true, variable: VLLM_API_KEY, usual_port: true}
  llamacpp: {label: llama.cpp, url: "http://localhost:8080/v1", local: true, variable: LLAMACPP_API_KEY, usual_port: true}
  relay: {label: Relay, transport: relay, irreplaceable: true}
  gateway: {label: The gateway, efforts: [low, medium, high], resells: true, irreplaceable: true,
     default_effort: medium, temperature: 2}

spellings: {llama.cpp: llamacpp, llama-cpp: llamacpp, lm-studio: lmstudio, z.ai: zai, google: gemini}

# price: US dollars per million tokens [input, output, cache read]. Without a cache price, reads are billed as input.
# long: [from this many input tokens, factor on input, factor on output], for the whole request.
# cache_write: the factor on input that is written to the cache, where that is not its transport's.
# api_window: the window when it is resold. fallbacks: the models that sit, in turn, if it is refused; none is dearer.
# A reseller's row adds to the maker's. A listed model gets its family's effort levels unless it has its own.
models:
  # Sonnet's cache price is Anthropic's usual tenth: 5.6's is not published, and sources differ on 5.5's.
  anthropic:claude-sonnet-5-6: {price: [2, 10, 0.20], window: 1000000, max_output: 128000, vision: true}
  anthropic:claude-sonnet-5-5: {price: [2, 10, 0.20], window: 1000000, max_output: 128000, vision: true}
  anthropic:claude-opus-5-6: {price: [4, 20, 0.20], window: 1000000, max_output: 128000, vision: true}
  anthropic:claude-opus-5-5: {price: [4, 20, 0.20], window: 1000000, max_output: 128000, vision: true}
  anthropic:claude-haiku-5-5:
    {price: [0.10, 0.50, 0.01], long: [100001, 5, 5], window: 1000000, max_output: 128000, vision: true}
  anthropic:claude-fable-5-2: {price: [8, 40, 0.20], window: 1000000, max_output: 128000, vision: true}
  # The windows are Codex's own. ChatGPT logins lost gpt-5.5 in October 2026, and gpt-6.2-sol needs Codex 0.166.
  codex:gpt-6.2-sol:
    {<<: &gpt {long: [272001, 2, 1.5], max_output: 128000, vision: true}, price: [2, 10, 0.10], cache_write: 1.25,
     window: 500000, api_window: 922000, fallbacks: [gpt-6-sol]}
  codex:gpt-6-sol: {<<: *gpt, price: [2, 10, 0.20], cache_write: 1.25, window: 272000}
  codex:gpt-6.1-terra: {<<: *gpt, price: [1, 5, 0.05], cache_write: 1.25, window: 500000, api_window: 922000}
  codex:gpt-6-luna: {<<: *gpt, price: [0.10, 0.50, 0.01], cache_write: 1.25, window: 272000, api_window: 922000}
  codex:gpt-6.3-astra:  # its longest reply is not published
    {<<: *gpt, max_output: null, price: [8, 40, 0.40], cache_write: 1.25, window: 272000, api_window: 922000}
  codex:gpt-5.5:
    {<<: *gpt, price: [5, 30, 0.50], window: 272000, api_window: 1000000, fallbacks: [gpt-6.2-sol, gpt-6-sol]}
  openai:gpt-6.2-sol: {}
  openai:gpt-6.1-terra: {}
  openai:gpt-6-luna: {}
  openai:gpt-6.3-astra: {}
  openai:gpt-5.5: {}
  moonshot:kimi-k3.1-pro: {price: [2, 10, 0.20], window: 1048576, vision: true, default_effort: max}  # as K3
  moonshot:kimi-k2.6: {price: [0.95, 4, 0.16], window: 262144, vision: true, efforts: [], default_effort: medium}
  zai:glm-5.4: {price: [1.40, 4.40, 0.26], window: 1000000, max_output: 128000, vision: false}
  zai:glm-5.3-flash: {price: [0.15, 0.50, 0.03], window: 1000000, max_output: 128000, vision: true}
  xai:grok-4.7: {price: [2, 6, 0.50], long: [200000, 2, 2], window: 500000, max_output: 128000, vision: true}
  xai:grok-4.3:
    {price: [1.25, 2.50, 0.20], long: [200000, 2, 2], window: 1000000, vision: true, efforts: [low, medium, high]}
  # DeepSeek at its peak-hour prices; off-peak is half.
  deepseek:deepseek-v4-pro: {price: [1.32, 3.96, 0.044], window: 1000000, max_output: 393216, vision: false}
  deepseek:deepseek-flash: {price: [0.30, 1.20, 0.006], window: 1000000, max_output: 393216, vision: true}
  gemini:gemini-4-hydrogen: {price: [1.50, 7.50, 0.075], window: 1048576, max_output: 65536, vision: true}
  gemini:gemini-4-neon: {price: [3, 15, 0.15], window: 1048576, max_output: 65536, vision: true}
  gemini:gemini-4-carbon: {price: [4, 20, 0.20], window: 1048576, max_output: 65536, vision: true}
  gemini:gemini-3.8-flash:
    {price: [0.75, 3.75, 0.075], from: ["2027-01-01", [1.50, 7.50, 0.15]], window: 1000000, max_output: 65536,
     vision: true}
  groq:openai/gpt-oss-120b: {price: [0.33, 0.71, 0.165], window: 131072, max_output: 65536, vision: false}
  groq:openai/gpt-oss-20b: {price: [0.17, 0.36, 0.09], window: 131072, max_output: 65536, vision: false}
  # Large 4 reasons. Its levels are not known, so it is sent none.
  mistral:mistral-large-latest: {price: [0.70, 2.10, 0.07], window: 1048576, vision: true, default_effort: high}
  mistral:mistral-small-latest: {price: [0.15, 0.60, 0.015], window: 262144, vision: true}
  opencode:claude-sonnet-5:
    {price: [2, 10, 0.20], cache_write: 1.25, window: 1000000, vision: true, efforts: [low, medium, high, max]}
  opencode:claude-opus-5:
    {price: [5, 25, 0.50], cache_write: 1.25, window: 1000000, vision: true, efforts: [low, medium, high, max]}
  opencode:kimi-k3: {price: [3, 15, 0.30], window: 1048576, vision: true, default_effort: max}
  opencode:kimi-k2.6: {}
  opencode:glm-5.2: {price: [1.40, 4.40, 0.26], window: 1000000, max_output: 128000, vision: false}
  opencode:deepseek-v4-pro: {}
  opencode:minimax-m3: {price: [0.30, 1.20, 0.06], window: 1000000, max_output: 128000, vision: true}
  copilot:claude-sonnet-5.5: {api_window: 936000}
  copilot:claude-opus-5.5: {}
  copilot:claude-haiku-5.5: {api_window: 936000}
  copilot:gpt-6.2-sol: {}
  copilot:gpt-6-luna: {api_window: 872000}
  copilot:gemini-4-hydrogen: {api_window: 200000}
  copilot:grok-4.7: {}
  # The clouds' ids for 5.6 are not confirmed.
  bedrock:global.anthropic.claude-sonnet-5-5: {}
  bedrock:global.anthropic.claude-opus-5-5: {}
  bedrock:global.anthropic.claude-haiku-5-5: {}
  vertex:claude-sonnet-5-5: {}
  vertex:claude-opus-5-5: {}
  vertex:claude-haiku-5-5: {}
  foundry:claude-sonnet-5-5: {}
  foundry:claude-opus-5-5: {}
  foundry:claude-haiku-5-5: {}
  local:Qwen/Qwen3-4B-Instruct-2507: {window: 262144, vision: false}
  local:HuggingFaceTB/SmolLM3-3B: {window: 65536, vision: false}
  local:HuggingFaceTB/SmolLM2-135M-Instruct: {window: 8192, vision: false}
  local:HuggingFaceTB/SmolLM2-360M-Instruct: {window: 8192, vision: false}

aliases:
  sonnet: anthropic:claude-sonnet-5-6
  opus: anthropic:claude-opus-5-5  # 5.6 costs the same, but refuses organisations without 30-day retention
  haiku: anthropic:claude-haiku-5-5
  fable: anthropic:claude-fable-5-2
  gpt: codex:gpt-6.2-sol
  kimi: moonshot:kimi-k3.1-pro
  glm: zai:glm-5.4
  grok: xai:grok-4.7
  deepseek: deepseek:deepseek-v4-pro
  gemini: gemini:gemini-4-hydrogen
  mistral: mistral:mistral-large-latest
  relay: relay:undeclared
  local: local:Qwen/Qwen3-4B-Instruct-2507  # unless COUNCIL_LOCAL_MODEL names another

# Who made a model, by a word in its id. Diversity counts makers, whoever resells them.
makers:
  nemotron: nvidia
  deepseek: deepseek
  claude|sonnet|opus|haiku|fable: anthropic
  gpt|openai: openai
  kimi: moonshot
  glm: zai
  minimax: minimax
  grok: xai
  gemini|gemma: google
  qwen|qwq: alibaba
  mistral|mixtral|ministral|magistral|devstral|codestral: mistral
  smol: huggingface
  llama: meta
  phi: microsoft

tiers:
  cheap: {members: [sonnet], chair: sonnet, effort: low}  # the chair too: another effort can miss the cache
  standard: {members: [sonnet, gpt, kimi, sonnet], chair: opus}
  expensive: {members: [opus, gpt, kimi, opus], chair: opus}
  gauntlet: {members: [opus, gpt, kimi, grok], chair: opus}
  local: {members: [local], chair: local}
  relay: {members: [relay], chair: relay}

presets:
  advisors: {members: [architect, contrarian], mode: panel}
  code-review: {members: [architect, security, operator, skeptic], mode: compare}
  security-review: {members: [security, operator, architect, contrarian], mode: debate, effort: high}
