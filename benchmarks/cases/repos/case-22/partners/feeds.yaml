- partner: national-catalogue
  formats: [jpeg]
  reads: /downloads/medium/
- partner: schools-portal
  formats: [jpeg, png]
  reads: /downloads/large/
