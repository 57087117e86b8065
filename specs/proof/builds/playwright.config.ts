import { defineConfig } from '@playwright/test';
import proofConfig from '../playwright.config.js';

export default defineConfig({ ...proofConfig, testMatch: 'campaign.ts', reporter: 'list' });
