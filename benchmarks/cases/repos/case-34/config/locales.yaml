en: {pharmacies: 410, font: Plain Sans}
fr: {pharmacies: 95, font: Plain Sans}
ar: {pharmacies: 38, font: Plain Naskh}
